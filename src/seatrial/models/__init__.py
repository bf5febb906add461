"""Asking language models, through any endpoint that the openai client can reach."""
