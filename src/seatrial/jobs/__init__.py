"""Many trials at once, into one job folder.

`spec.JobSpec` starts a job, `spec.resume_job` goes on with one, and `regrade.run.regrade_jobs`
grades one again. All use a `Runner`.
"""

from seatrial.jobs.runner import Progress, Runner, Watcher

__all__ = ["Progress", "Runner", "Watcher"]
