"""One trial, in Harbor's order, which `run.TrialRun` has.

It takes an agent from `agents`, a `containers.container.JobContext` and `options.TrialOptions`.
Reading a job needs only small parts of this package, so nothing is imported here.
"""
