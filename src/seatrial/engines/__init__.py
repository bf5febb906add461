"""Where trials run. `protocol` says what an engine must do; `choice` picks one."""
