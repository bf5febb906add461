"""Reading finished runs, with no model.

Each way of reading is one call: `summary.summarise`, `comparison.compare_sides`,
`review.run.review_jobs` and `outcomes.selection.measure_jobs`. A command imports only its own.
"""
