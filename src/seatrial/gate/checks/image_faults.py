"""Signs that the image, and not the solution, is why the solution failed."""

import posixpath
import re

from seatrial._util.tree import is_within, join
from seatrial.engines.protocol import Image
from seatrial.gate.deliverables.priorities import ABSOLUTE_PATH
from seatrial.results import Trial
from seatrial.task import TaskFolder

_NO_PROGRAM = re.compile(
    r"(?m)^\S+: (?:(?:line )?\d+: )?(?:exec: )?(\S+): (?:command )?not found$"
    r"|^\S*(?:env|xargs|timeout|nohup): (?:failed to run command )?\W?([\w.+-]+)\W?: No such file"
    r"|(/(?:usr/(?:local/)?)?s?bin/[\w.+-]+)'?: (?:bad interpreter|No such file)"
    # Python raises the same error for a file of data, but not from within subprocess.
    r"|raise child_exception_type.*\n(?:E +)?FileNotFoundError: .*: '([\w.+-]+|\S*/s?bin/\S+)'"
)
_REFUSED = re.compile(
    r"(?im)^.*(?:permission denied|readonly database|unable to open database file).*"
)
# What a shell or a traceback puts before the message: the script, and not what it touched.
_SPEAKER = re.compile(r"^\S+: (line )?\d+: ")
_SYSTEM = ("/etc", "/usr", "/var")


def missing_program(task: TaskFolder, trial: Trial) -> str | None:
    """Advice, if the solution or the tests ran a program that is not there."""
    name, folder = _not_found(trial.agent_output), "environment"
    if not name and not trial.agent_failed:
        name = _not_found(trial.verifier_output)
        if name and posixpath.basename(name) in task.instruction:
            return None  # It may be the agent's to make or install.
        folder = "tests" if task.verifier_environment() else folder
    advice = f"The image has no {name}. Install it in {folder}/Dockerfile, or correct its name."
    return advice if name else None


def refused_user(task: TaskFolder, trial: Trial, image: Image) -> str | None:
    """Advice, if the agent's user was kept out of a place where the task has it work."""
    named = task.config.agent.user
    user = str(image.user if named is None else named).partition(":")[0]
    if user in ("", "0", "root"):
        return None
    workdir = task.environment.config.workdir or image.workdir
    places = [workdir, *ABSOLUTE_PATH.findall(task.instruction)]
    for line in _REFUSED.findall(_cut(trial.agent_output)):
        path = next(iter(ABSOLUTE_PATH.findall(_SPEAKER.sub("", line))), workdir)
        path = join("/", path)
        if any(
            is_within(place, path) or (place != "/" and is_within(path, place)) for place in places
        ):
            source = "USER in environment/Dockerfile" if named is None else "[agent] in task.toml"
            folder = workdir if is_within(path, workdir) and workdir != "/" else _folder_of(path)
            mend = f"add `RUN mkdir -p {folder} && chown -R {user} {folder}`"
            if folder == "/" or folder.startswith(_SYSTEM):
                mend = "give that user the files that it needs, or a WORKDIR of its own"
            return (
                f"The agent runs as {user} ({source}), who was refused access to {path}. What a "
                f"Dockerfile makes or copies belongs to root. Before any USER line there, {mend}."
            )
    return None


def _not_found(output: str) -> str | None:
    found = _NO_PROGRAM.search(_cut(output))
    return found and next(filter(None, found.groups()))


def _folder_of(path: str) -> str:
    return posixpath.dirname(path) if posixpath.splitext(path)[1] else path


def _cut(output: str) -> str:
    """Very long lines would make the searches slow."""
    return "\n".join(line[:500] for line in output.split("\n"))
