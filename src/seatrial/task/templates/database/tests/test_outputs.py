"""Compare the agent's database with a pristine one: what must change, and what must not."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from verifier_helpers import assert_same_rows, assert_unchanged, database_state, query

DATABASE = "/app/bookings.db"
# The agent could edit any record of the starting state. Keep this the same as environment/seed.sql.
SEED = Path("/tests/seed.sql")
# Their neighbours in the seed each miss by one thing: the day, the room or the status.
AFFECTED = {32, 35, 38}


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    path = tmp_path_factory.mktemp("pristine") / "bookings.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"BEGIN; {SEED.read_text()} COMMIT;")
    return path


def test_only_the_affected_bookings_are_cancelled(pristine):
    sql = "SELECT id, room_id, day, status, paid_cents FROM bookings"
    expected = [
        (booking, room, day, "cancelled" if booking in AFFECTED else status, paid)
        for booking, room, day, status, paid in query(pristine, sql)
    ]
    assert_same_rows(query(DATABASE, sql), expected)


def test_only_the_affected_bookings_get_a_new_refund(pristine):
    sql = "SELECT booking_id, amount_cents FROM refunds"
    payments = query(pristine, "SELECT id, paid_cents FROM bookings")
    added = [(booking, paid) for booking, paid in payments if booking in AFFECTED]
    assert_same_rows(query(DATABASE, sql), query(pristine, sql) + added)


def test_the_schema_and_the_other_tables_are_unchanged(pristine):
    before, after = database_state(pristine), database_state(DATABASE)
    assert_unchanged(before, after, allow=["bookings", "refunds"])
