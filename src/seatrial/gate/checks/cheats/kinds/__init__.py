"""The built-in cheats. Each `Cheat` or `Planner` in a file here is found and tried."""
