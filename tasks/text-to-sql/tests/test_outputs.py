"""Grade the query by its results on fresh databases, never by its text."""

import sqlite3
import time
from contextlib import closing

import pytest
from ledgers import Ledger, random_ledger
from verifier_helpers import assert_same_rows, fresh_random, require_file

QUERY = "/app/overdue.sql"
READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}


def allow_only_reading(action, *_):
    # A read-only connection would still let ATTACH or VACUUM INTO create files.
    return sqlite3.SQLITE_OK if action in READING else sqlite3.SQLITE_DENY


def run_query(ledger, tenant):
    """Return the column names and the rows."""
    with closing(ledger.to_database()) as database:
        database.set_authorizer(allow_only_reading)
        # CPU time, so that a busy machine can't fail a good query.
        deadline = time.process_time() + 2
        database.set_progress_handler(lambda: time.process_time() > deadline, 1000)
        try:
            sql = require_file(QUERY).read_text(encoding="utf-8-sig")
            cursor = database.execute(sql, {"tenant": tenant, "today": ledger.today.isoformat()})
            return [column[0] for column in cursor.description or []], cursor.fetchmany(10_000)
        except (sqlite3.Error, ValueError) as error:
            raise AssertionError(f"{QUERY} is not one quick, read-only query: {error}") from None


def expected_rows(customers):
    rows = []
    for name, invoices in customers.items():
        overdue = [cents for status, days, cents in invoices if status == "open" and days > 0]
        if sum(overdue) >= 10000:
            rows.append((name, len(overdue), sum(overdue)))
    return sorted(rows, key=lambda row: (-row[2], row[0]))


@pytest.fixture
def questions():
    rng = fresh_random("ledgers")
    ledgers = [random_ledger(rng) for _ in range(5)]
    return [(ledger, tenant) for ledger in ledgers for tenant in ledger.tenants]


def test_it_is_one_read_only_statement_with_the_three_columns(questions):
    columns, _ = run_query(*questions[0])
    assert columns == ["customer", "invoices", "overdue_cents"]


def test_it_returns_the_right_rows_in_order(questions):
    for ledger, tenant in questions:
        _, rows = run_query(ledger, tenant)
        assert_same_rows(rows, expected_rows(ledger.tenants[tenant]), ordered=True)


def test_other_tenants_do_not_affect_the_result(questions):
    for ledger, tenant in questions:
        alone = Ledger(ledger.today, {tenant: ledger.tenants[tenant]})
        assert run_query(ledger, tenant) == run_query(alone, tenant)
