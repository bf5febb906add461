"""Making a task from a commit that changes a project's code and its tests."""
