"""What can be read from a task's files, with no opinion on whether it is right."""
