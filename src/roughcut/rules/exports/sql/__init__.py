"""A rule set as one SQL query, for SQLite, DuckDB or PostgreSQL."""
