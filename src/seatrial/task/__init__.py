"""Reading, validating and scaffolding Harbor task folders. Nothing here runs a task."""
