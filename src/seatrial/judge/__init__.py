"""Grading answers against a rubric, by a model or by a person."""
