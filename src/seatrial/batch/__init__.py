"""Running one notebook many times, gathering what it records, and checking that it still holds.

Come in by `plan.plan_batch` and `run.run_batch`, or by `verify.verify`. A notebook calls
`records.record`, and must not wait for the rest to load.
"""
