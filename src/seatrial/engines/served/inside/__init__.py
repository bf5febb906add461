"""The server, which runs beside the commands.

It starts once for each sandbox, so it imports little, and only the standard library.
"""
