"""Running one notebook many times, gathering what it records, and checking that it still holds."""
