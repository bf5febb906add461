"""A read-only Panel app over a folder of tasks and jobs. `server.serve` starts it."""
