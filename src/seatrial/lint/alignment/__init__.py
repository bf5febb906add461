"""Whether the instruction states what the tests demand."""
