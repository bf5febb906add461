"""Reading delivered data, and what the instruction asks of it."""
