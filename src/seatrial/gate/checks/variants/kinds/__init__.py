"""The built-in variants. Each `Variant` or `Planner` in a file here is found and tried."""
