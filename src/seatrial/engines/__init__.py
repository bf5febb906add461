"""Where trials run. `protocol` says what an engine must do, and `choice.choose_engine` picks one.

Each local sandbox imports this package as it starts, so nothing is imported here.
"""
