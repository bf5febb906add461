"""Reading finished runs: their statistics, comparisons, outcomes and review."""
