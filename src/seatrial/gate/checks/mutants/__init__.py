"""Near misses: the oracle's work with one thing wrong. The tests should reject each."""
