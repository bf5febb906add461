"""Measuring how agents behaved, apart from their rewards."""
