"""Reading the programs that are mutated."""
