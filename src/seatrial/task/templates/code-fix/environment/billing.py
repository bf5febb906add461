"""Prices for the checkout. All amounts are whole cents."""


def order_total(lines):
    """Return what an order costs, given its (price, quantity) pairs."""
    subtotal = sum(price * quantity for price, quantity in lines)
    if subtotal > 5000:
        return subtotal
    return subtotal + 495


def split_bill(total, people):
    """Return what each person pays."""
    share = total // people
    return [share] * people
