"""The ``lint`` check: what is wrong with a task's files, before anything runs."""

from seatrial.errors import SeatrialError
from seatrial.gate.results import Check, Evidence, worst
from seatrial.task.config_file import unknown_keys
from seatrial.task.encodings import misread_files
from seatrial.task.folder import TaskFolder
from seatrial.task.problems import InvalidTaskError


def check_lint(task: TaskFolder) -> Check:
    broken = [Evidence("fail", p.message, file=p.file, line=p.line) for p in misread_files(task)]
    ignored = [
        Evidence("warning", problem.message, file=problem.file, line=problem.line)
        for problem in unknown_keys(task.path, task.config)
    ]
    summary = "Harbor would misread the task." if broken else "The folder is a valid Harbor task."
    return Check("lint", worst(broken), summary, (*broken, *ignored))


def unloadable(error: SeatrialError) -> Check:
    """The result for a folder that did not load."""
    if not isinstance(error, InvalidTaskError):
        return Check("lint", "error", str(error))
    evidence = [Evidence("fail", p.message, file=p.file, line=p.line) for p in error.problems]
    return Check("lint", "fail", "The folder is not a valid Harbor task.", tuple(evidence))
