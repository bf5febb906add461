"""What a task's agent can read, and what its solution delivers."""
