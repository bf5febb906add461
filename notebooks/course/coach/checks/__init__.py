"""The exercises of each lesson, and how an answer to each is run."""
