"""The gate: checks that say whether a task's score can be believed, with trials as proof."""
