"""Deciding the rows of the checklist, one function for each."""
