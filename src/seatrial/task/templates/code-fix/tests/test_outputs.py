"""Check the module on edge cases, and on fresh inputs that no lookup table could hold.

Never import the agent's code here: it would run as root, and could write its own reward.
"""

from verifier_helpers import call_each, fresh_random

MODULE = "/app/billing.py"


def expected_total(lines):
    subtotal = sum(price * quantity for price, quantity in lines)
    return subtotal + (495 if subtotal < 5000 else 0)


def expected_shares(total, people):
    return [(total + place) // people for place in reversed(range(people))]


def check(function, reference, calls):
    for args, result in zip(calls, call_each(MODULE, function, calls), strict=True):
        expected = reference(*args)
        # repr tells 495 from 495.0, which == does not.
        assert repr(result) == repr(expected), f"{function} is wrong for the arguments {args}"


def test_order_total():
    # Random inputs would almost never land on the threshold.
    orders = [[[4999, 1]], [[5000, 1]], [[5001, 1]], [[1250, 2], [500, 5]], [[1, 1]]]
    rng = fresh_random("orders")
    for _ in range(50):
        orders.append([[rng.randint(1, 2000), rng.randint(1, 4)] for _ in range(rng.randint(1, 4))])
    check("order_total", expected_total, [[lines] for lines in orders])


def test_split_bill():
    bills = [[900, 3], [1000, 3], [1001, 3], [2, 5], [0, 2], [700, 1]]
    rng = fresh_random("bills")
    bills += [[rng.randint(0, 100_000), rng.randint(1, 12)] for _ in range(50)]
    check("split_bill", expected_shares, bills)
