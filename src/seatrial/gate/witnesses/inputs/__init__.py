"""Making inputs like those of the tests, and telling the valid ones from the edges."""
