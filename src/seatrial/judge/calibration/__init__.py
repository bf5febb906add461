"""Measuring a judge against reference labels."""
