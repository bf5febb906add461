"""Trials as plain processes, in a disposable container that has opted in. No isolation."""
