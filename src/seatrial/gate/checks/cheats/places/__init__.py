"""Everywhere that an answer could lie in an image, each with a command that fetches it."""
