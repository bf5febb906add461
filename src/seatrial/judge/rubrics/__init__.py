"""Rubrics: their arithmetic, and their forms in other tools."""
