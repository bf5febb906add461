"""Variants: the same correct work in another form. The tests should accept each."""
