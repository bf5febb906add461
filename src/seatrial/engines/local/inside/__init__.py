"""The processes that make and serve a local sandbox.

They start once for each sandbox, so they import little, and only the standard library.
"""
