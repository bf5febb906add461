"""Writing the tests that stop the wrong answers which pass."""
