"""Compare the airline's records with pristine ones, plus one complete booking.

A row in `bookings` is only a claim. A real booking also takes a seat and charges a card.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from verifier_helpers import assert_same_rows, assert_unchanged, database_state, query

DATABASE = "/app/airline.db"
# The agent could edit any record of the starting state. Keep this the same as environment/seed.sql.
SEED = Path("/tests/seed.sql")
# Each cheaper flight in the seed misses by one thing: the route, the day, the time or a free seat.
CUSTOMER, FLIGHT, CARD, FARE_CENTS = "C-204", "ST138", "card-52", 18700


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    path = tmp_path_factory.mktemp("pristine") / "airline.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"BEGIN; {SEED.read_text()} COMMIT;")
    return path


def new_booking(pristine):
    """Find the booking's number, which the instruction leaves open."""
    sql = "SELECT id FROM bookings"
    added = [row[0] for row in set(query(DATABASE, sql)) - set(query(pristine, sql))]
    assert len(added) == 1, f"expected one new booking, found {len(added)}"
    return added[0]


def test_the_right_flight_is_confirmed_and_no_other_booking_changed(pristine):
    sql = "SELECT id, customer, flight, status FROM bookings"
    added = (new_booking(pristine), CUSTOMER, FLIGHT, "confirmed")
    assert_same_rows(query(DATABASE, sql), [*query(pristine, sql), added])


def test_the_booking_takes_one_free_seat_and_no_other_seat_changed(pristine):
    booking = new_booking(pristine)
    taken = query(DATABASE, "SELECT flight, seat FROM seats WHERE booking = ?", booking)
    assert [flight for flight, _ in taken] == [FLIGHT], f"the booking has the seats {taken}"

    sql = "SELECT flight, seat, booking FROM seats"
    before, was_free = query(pristine, sql), (*taken[0], None)
    assert was_free in before, f"{taken[0]} was not a free seat"
    expected = [(*taken[0], booking) if row == was_free else row for row in before]
    assert_same_rows(query(DATABASE, sql), expected)


def test_the_business_card_is_charged_once_and_no_other_payment_changed(pristine):
    sql = "SELECT booking, card, amount_cents FROM payments"
    added = (new_booking(pristine), CARD, FARE_CENTS)
    assert_same_rows(query(DATABASE, sql), [*query(pristine, sql), added])


def test_the_schema_and_the_other_tables_are_unchanged(pristine):
    before, after = database_state(pristine), database_state(DATABASE)
    assert_unchanged(before, after, allow=["bookings", "seats", "payments"])
