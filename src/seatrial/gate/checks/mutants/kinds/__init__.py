"""The built-in mutators. Each `@mutator` or `Planner` in a file here is found and tried."""
