"""Generate databases on which a nearly right query gives a wrong result."""

import sqlite3
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

# Keep this the same as environment/schema.sql.
SCHEMA = Path("/tests/schema.sql")
STATUSES = ["draft", "open", "paid", "void"]

# Random invoices would almost never land on a boundary, so each tenant also gets these customers.
# Each is a list of invoices, as (status, days past due, cents).
EDGE_CASES = [
    [],
    [("open", 1, 9999)],
    [("open", 1, 10000)],
    [("open", 1, 10001)],
    [("open", 5, 5000), ("open", 5, 5000)],
    [("open", 400, 9999), ("open", 2, 1)],
    [("open", 0, 20000), ("open", -1, 20000)],
    [("open", 1, 15000), ("open", 0, 300), ("paid", 9, 500)],
    [("draft", 9, 20000), ("paid", 9, 20000), ("void", 9, 20000)],
]


@dataclass
class Ledger:
    today: date
    # Tenant ID -> customer name -> invoices
    tenants: dict[int, dict[str, list[tuple[str, int, int]]]]

    def to_database(self):
        database = sqlite3.connect(":memory:")
        database.executescript(SCHEMA.read_text())
        for tenant, customers in self.tenants.items():
            self._insert(database, tenant, customers)
        database.commit()
        return database

    def _insert(self, database, tenant, customers):
        invoices = []
        for customer, (name, own) in enumerate(customers.items(), start=1):
            database.execute("INSERT INTO customers VALUES (?, ?, ?)", [tenant, customer, name])
            for status, days, cents in own:
                due_on = (self.today - timedelta(days)).isoformat()
                invoices.append((tenant, len(invoices) + 1, customer, status, due_on, cents))
        database.executemany("INSERT INTO invoices VALUES (?, ?, ?, ?, ?, ?)", invoices)


def random_invoice(rng):
    return rng.choice(STATUSES), rng.randint(-30, 90), rng.randint(1, 30000)


def random_customers(rng, names):
    accounts = [[random_invoice(rng) for _ in range(rng.randint(1, 8))] for _ in range(10)]
    accounts += EDGE_CASES
    rng.shuffle(accounts)
    return dict(zip(rng.sample(names, len(accounts)), accounts, strict=True))


def random_ledger(rng):
    """Three tenants whose customers share IDs and names, and a fourth with nothing overdue."""
    names = [f"Shop {number}" for number in rng.sample(range(1000, 10000), 25)]
    quiet, *busy = rng.sample(range(1, 1000), 4)
    tenants = {tenant: random_customers(rng, names) for tenant in busy}
    tenants[quiet] = {names[0]: [("paid", 9, 20000)]}
    return Ledger(date(2024, 1, 1) + timedelta(rng.randrange(1000)), tenants)
