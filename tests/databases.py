"""Running an exported query on each database, loaded in the ways that its users load a file."""

import csv
import os
import sqlite3
from contextlib import closing, contextmanager

import duckdb
import pandas as pd
import psycopg
import pytest
from psycopg.sql import SQL, Identifier

ERRORS = sqlite3.Error, duckdb.Error, psycopg.Error
ZONE = "America/New_York"


def records(path, separator=","):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=separator))


def sqlite_rows(model, rows, affinity="TEXT"):
    """With TEXT, as the shell's .import loads a file."""
    with closing(sqlite3.connect(":memory:")) as database:
        columns = ", ".join('"{}" {}'.format(name.replace('"', '""'), affinity) for name in rows[0])
        database.execute(f"CREATE TABLE data ({columns})")
        database.executemany(
            f"INSERT INTO data VALUES ({', '.join('?' * len(rows[0]))})", [[*r.values()] for r in rows]
        )
        return _frame(database.execute(model.to_sql()))


def duckdb_query(model, source, *parameters):
    with duckdb.connect() as database:
        database.execute(f"SET TimeZone = '{ZONE}'")
        database.execute(f"CREATE TABLE data AS {source}", parameters)
        return database.execute(model.to_sql(dialect="duckdb")).df()


@contextmanager
def postgres():
    if "ROUGHCUT_TEST_POSTGRES" not in os.environ:
        pytest.skip("needs a PostgreSQL server, and its connection string in ROUGHCUT_TEST_POSTGRES")
    with psycopg.connect(os.environ["ROUGHCUT_TEST_POSTGRES"]) as database, database.cursor() as cursor:
        cursor.execute(f"SET TIME ZONE '{ZONE}'")
        yield cursor


def postgres_rows(model, rows, types=None):
    """As COPY loads a file: an empty cell is NULL, and a column is text unless it is given a type."""
    with postgres() as cursor:
        columns = SQL(", ").join(Identifier(name) + SQL(f" {(types or {}).get(name, 'text')}") for name in rows[0])
        cursor.execute(SQL("CREATE TEMPORARY TABLE data ({})").format(columns))
        with cursor.copy("COPY data FROM STDIN") as copy:
            for row in rows:
                copy.write_row([None if isinstance(cell, str) and not cell else cell for cell in row.values()])
        return _frame(cursor.execute(model.to_sql(dialect="postgres")))


def _frame(cursor):
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])
