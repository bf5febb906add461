"""Screening: many attempts in one container, which is put back as it was between them."""
