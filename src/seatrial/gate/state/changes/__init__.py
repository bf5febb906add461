"""Small changes to what the solution does to a system."""
