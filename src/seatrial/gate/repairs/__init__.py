"""Proposing a patch that closes the holes which the gate found."""
