"""Run by Harbor's own Python: raises unless its models accept the job folder that is named."""

import sys
from pathlib import Path

from harbor.models.job.result import JobResult
from harbor.models.trajectories import Trajectory
from harbor.models.trial.result import TrialResult

job = Path(sys.argv[1])
for model, pattern in (
    (JobResult, "result.json"),
    (TrialResult, "*/result.json"),
    (Trajectory, "**/agent/trajectory.json"),
):
    print(len([model.model_validate_json(file.read_text()) for file in job.glob(pattern)]))
