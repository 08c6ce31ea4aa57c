"""A model for people: as text and tables, and rules read back from text."""
