"""Trials and jobs as records, and as Harbor job folders on disk."""
