"""Trials and jobs as records, and as Harbor job folders on disk.

`job_folder.read_job` reads a folder, and `job_writer.JobFolder` writes one.
"""

from seatrial.results.records import Job, Trial, TrialError, bucket, by_group, by_task

__all__ = ["Job", "Trial", "TrialError", "bucket", "by_group", "by_task"]
