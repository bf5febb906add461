"""The built-in rules. Each one's docstring is its page in the reference."""
