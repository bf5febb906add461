"""The one container in which the tests are recorded, and new inputs are run."""
