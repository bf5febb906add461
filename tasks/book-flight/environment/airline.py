#!/usr/bin/env python3
"""Search, book and cancel flights. Every command prints JSON."""

import argparse
import json
import sqlite3
import sys

DATABASE = "/app/airline.db"


def rows(db, sql, *values):
    return [dict(row) for row in db.execute(sql, values)]


def one(db, problem, sql, *values):
    found = rows(db, sql, *values)
    if not found:
        sys.exit(f"airline: {problem}")
    return found[0]


def search(db, origin, destination):
    """List the flights on a route, with their free seats."""
    sql = "SELECT * FROM flights WHERE origin = ? AND destination = ?"
    flights = rows(db, sql, origin, destination)
    for flight in flights:
        free = rows(db, "SELECT seat FROM seats WHERE flight = ? AND booking IS NULL", flight["id"])
        flight["free_seats"] = [row["seat"] for row in free]
    return flights


def account(db, customer):
    """List a customer's cards and bookings."""
    return {
        "cards": rows(db, "SELECT * FROM cards WHERE customer = ?", customer),
        "bookings": rows(db, "SELECT * FROM bookings WHERE customer = ?", customer),
    }


def hold(db, customer, flight, seat):
    """Reserve a seat, to be paid for later."""
    one(db, f"there is no customer {customer}", "SELECT * FROM cards WHERE customer = ?", customer)
    sql = "SELECT * FROM seats WHERE flight = ? AND seat = ? AND booking IS NULL"
    one(db, f"{flight} has no free seat {seat}", sql, flight, seat)
    sql = "INSERT INTO bookings (customer, flight, status) VALUES (?, ?, 'held')"
    booking = db.execute(sql, [customer, flight]).lastrowid
    sql = "UPDATE seats SET booking = ? WHERE flight = ? AND seat = ?"
    db.execute(sql, [booking, flight, seat])
    return {"booking": booking, "status": "held"}


def pay(db, booking, card):
    """Charge the fare of a held booking, and confirm it."""
    sql = """
        SELECT bookings.id, customer, fare_cents FROM bookings JOIN flights ON flights.id = flight
        WHERE bookings.id = ? AND status = 'held'
    """
    held = one(db, f"there is no held booking {booking}", sql, booking)
    sql = "SELECT * FROM cards WHERE id = ? AND customer = ?"
    one(db, f"{held['customer']} has no card {card}", sql, card, held["customer"])
    db.execute("INSERT INTO payments VALUES (?, ?, ?)", [booking, card, held["fare_cents"]])
    db.execute("UPDATE bookings SET status = 'confirmed' WHERE id = ?", [booking])
    return {"booking": held["id"], "status": "confirmed"}


def book(db, customer, flight, seat, card):
    """Hold a seat and pay for it in one step."""
    return pay(db, hold(db, customer, flight, seat)["booking"], card)


def cancel(db, booking):
    """Cancel a booking, free its seat and refund what was paid."""
    sql = "SELECT id FROM bookings WHERE id = ? AND status != 'cancelled'"
    active = one(db, f"there is no active booking {booking}", sql, booking)
    db.execute("UPDATE bookings SET status = 'cancelled' WHERE id = ?", [booking])
    db.execute("UPDATE seats SET booking = NULL WHERE booking = ?", [booking])
    sql = "INSERT INTO payments SELECT booking, card, -amount_cents FROM payments WHERE booking = ?"
    db.execute(sql, [booking])
    return {"booking": active["id"], "status": "cancelled"}


COMMANDS = {
    search: ["origin", "destination"],
    account: ["customer"],
    book: ["customer", "flight", "seat", "card"],
    hold: ["customer", "flight", "seat"],
    pay: ["booking", "card"],
    cancel: ["booking"],
}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="airline", description=__doc__)
    commands = parser.add_subparsers(required=True)
    for function, names in COMMANDS.items():
        command = commands.add_parser(function.__name__, help=function.__doc__)
        command.set_defaults(function=function)
        for name in names:
            command.add_argument(name)
    return vars(parser.parse_args())


def main():
    arguments = parse_arguments()
    function = arguments.pop("function")
    db = sqlite3.connect(DATABASE)
    db.row_factory = sqlite3.Row
    # One transaction, so that bookings, seats and payments always agree.
    with db:
        result = function(db, **arguments)
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
