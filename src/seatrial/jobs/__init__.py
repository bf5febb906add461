"""Many trials at once, into one job folder: running, resuming and regrading."""
