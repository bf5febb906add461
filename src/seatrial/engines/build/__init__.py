"""Carrying out a Dockerfile where BuildKit is not there to do it."""
