"""Inserts rows on whichever server is the primary, and prints every ID.

An ID is printed before its commit, so those that a failover loses count too.
"""
import sys
import time

import psycopg2

INSERT = "INSERT INTO events SELECT FROM generate_series(1, 10) RETURNING id"


def write(connection):
    cursor = connection.cursor()
    while True:
        cursor.execute(INSERT)
        print("".join(f"{id}\n" for id, in cursor), end="", flush=True)
        connection.commit()
        time.sleep(0.005)


while True:
    try:
        write(psycopg2.connect(sys.argv[1], target_session_attrs="read-write"))
    except psycopg2.Error as error:
        # Only a server that is going or gone is worth another try.
        if error.pgcode and not error.pgcode.startswith(("08", "57P")):
            raise
        time.sleep(0.1)
