"""Putting saved trials before a changed verifier, with no agent."""
