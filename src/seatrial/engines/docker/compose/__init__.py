"""Compose tasks: several containers for one trial."""
