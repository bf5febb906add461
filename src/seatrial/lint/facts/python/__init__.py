"""Following Python tests without running them.

The code is walked with stand-in values (`values`). Constants, paths, lists and helper functions are
worked out; whatever comes from the agent is `Data` that remembers its origin. Both sides of every
branch are taken, and a loop runs once for each item that is written out, or else once.
"""
