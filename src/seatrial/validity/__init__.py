"""The validity audit: what is known of a set of tasks, and on what evidence."""
