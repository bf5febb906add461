"""The processes that make a local sandbox.

They start once for each sandbox, so they import little, and only the standard library.
"""
