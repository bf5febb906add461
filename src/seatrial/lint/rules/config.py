"""Rules about ``task.toml`` and ``seatrial.toml``."""

import os
import tomllib
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

from seatrial._util.errors import SeatrialError
from seatrial._util.files import UnreadableError
from seatrial._util.tree import is_within, join
from seatrial.lint.facts.sources import Place
from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import Fix, Severity
from seatrial.lint.rule import Hit, problem_hit, rule
from seatrial.task import seatrial_toml
from seatrial.task.config import Artifact
from seatrial.task.config_edits import with_key_moved, with_value
from seatrial.task.config_file import parse_config
from seatrial.task.ignored_keys import IgnoredKey, dotted, ignored_keys
from seatrial.task.scaffold import plain_name
from seatrial.task.seatrial_toml.tables import Selection


@rule("format", "error", fixable=True)
def invalid_task_config(stage: Stage) -> Iterator[Hit]:
    """`task.toml` or a Compose file cannot be parsed, or holds a value that Harbor refuses.

    Harbor skips an invalid task in a dataset without a word. The fix gives the task a name of the
    form that Harbor needs.

    Bad `task.toml`:

        [task]
        name = "sum-orders"

    Good `task.toml`:

        [task]
        name = "local/sum-orders"
    """
    for problem in stage.config_problems or ():
        fix = _naming(stage) if problem.message.startswith("task.name ") else None
        yield problem_hit(problem)._replace(fix=fix)
    yield from (problem_hit(file.problem) for file in stage.compose_files if file.problem)


def _naming(stage: Stage) -> Fix | None:
    given = tomllib.loads(stage.config_text)["task"].get("name") or stage.task.path.name
    owner, _, name = str(given).rpartition("/")
    whole = f"{plain_name(owner) if owner else 'local'}/{plain_name(name)}"
    new = with_value(stage.config_text, ("task", "name"), whole)
    return Fix(1, stage.config_text, new) if new else None


@rule("format", "error", fixable=True, merges=True)
def unknown_config_field(stage: Stage) -> Iterator[Hit]:
    """`task.toml` has a key that Harbor ignores, because it is misspelt or misplaced.

    The setting that you meant is not applied. A key that resembles no setting is a warning. The fix
    corrects a plain misspelling that is written once, or moves a key that has only one home, if the
    value suits the setting.

    Bad `task.toml`:

        [agent]
        timeout_secs = 600

    Good `task.toml`:

        [agent]
        timeout_sec = 600
    """
    for key in ignored_keys(stage.task.config):
        place = stage.place_of(*key.path)
        severity: Severity = "error" if key.is_mistake else "warning"
        fix = _respelling(stage, key, place.line or 1) or _moving(stage, key)
        yield Hit(place, dotted(key.path), key.message, key.advice, severity, fix)


def _moving(stage: Stage, key: IgnoredKey) -> Fix | None:
    new = with_key_moved(stage.config_text, key.path, key.home) if key.home else None
    try:
        return (
            Fix(1, stage.config_text, new) if new and parse_config(stage.task.path, new) else None
        )
    except SeatrialError:
        return None


def _respelling(stage: Stage, key: IgnoredKey, line: int) -> Fix | None:
    """Only where the one edit renames the whole key, and its value suits the new name."""
    if key.spelling is None:
        return None
    *parents, name = key.path
    lines = stage.config_text.split("\n")
    lines[line - 1] = lines[line - 1].replace(str(name), key.spelling, 1)
    text, meant = "\n".join(lines), tomllib.loads(stage.config_text)
    try:
        parse_config(stage.task.path, text)
        table: Any = meant
        for part in parents:
            table = table[part]
        table[key.spelling] = table.pop(name)
    except (SeatrialError, LookupError):
        return None
    return Fix(line, str(name), key.spelling) if tomllib.loads(text) == meant else None


@rule("format", "error")
def invalid_seatrial_toml(stage: Stage) -> Iterator[Hit]:
    """`seatrial.toml`, in the task or above it, cannot be read.

    Until it can be, it accepts no finding.

    Bad `seatrial.toml`:

        [lint]
        ignore = ["fixed-sleeps"]

    Good `seatrial.toml`:

        [lint]
        ignore = ["fixed-sleep"]
    """
    from seatrial.lint.catalogue import chosen_rules  # It imports every rule.

    def name_of(file: Path) -> str:
        return Path(os.path.relpath(file, stage.task.path)).as_posix()

    file = stage.task.path / seatrial_toml.FILE
    try:
        for file, selection in seatrial_toml.load_selections(stage.task.path).items():  # noqa: B007
            chosen_rules([selection])
        for file, wanted in stage.requirements.items():  # noqa: B007
            chosen_rules([Selection(select=wanted.rules)])
    except UnreadableError as error:
        yield Hit(Place(name_of(error.path), error.line), "", error.cause, "")
    except SeatrialError as error:
        yield Hit(Place(name_of(file)), "", str(error), "")


@rule("format", "warning")
def no_agent_timeout(stage: Stage) -> Iterator[Hit]:
    """The agent has no time limit.

    A stuck agent then holds its container for ever, and scores depend on each runner's patience.

    Bad `task.toml`:

        [verifier]
        timeout_sec = 60

    Good `task.toml`:

        [agent]
        timeout_sec = 600
    """
    limits = [stage.task.config.agent.timeout_sec, stage.step and stage.step.agent.timeout_sec]
    if stage.config_problems is None and not any(limits):
        who = f"The agent of step {stage.step.name}" if stage.step else "The agent"
        advice = "Set timeout_sec under [agent]."
        yield Hit(stage.place_of("agent"), "", f"{who} has no time limit.", advice)


@rule("format", "error")
def impossible_timeout(stage: Stage) -> Iterator[Hit]:
    """A time limit is zero or less.

    That does not mean "no limit". Harbor accepts it, and stops the phase at once.

    Bad `task.toml`:

        [verifier]
        timeout_sec = -1

    Good `task.toml`:

        [verifier]
        timeout_sec = 600
    """
    config = stage.task.config
    limits: dict[tuple[str | int, ...], float | None] = {
        ("agent", "timeout_sec"): config.agent.timeout_sec,
        ("verifier", "timeout_sec"): config.verifier.timeout_sec,
        ("environment", "build_timeout_sec"): config.environment.build_timeout_sec,
    }
    for number, step in enumerate(config.steps):
        limits["steps", number, "agent", "timeout_sec"] = step.agent.timeout_sec
        limits["steps", number, "verifier", "timeout_sec"] = step.verifier.timeout_sec
    for key, seconds in limits.items():
        if seconds is not None and seconds <= 0:
            message = f"{dotted(key)} is {seconds:g}, which leaves no time at all."
            advice = "Give a number of seconds above 0."
            yield Hit(stage.place_of(*key), dotted(key), message, advice)


@rule("verifier", "note")
def shared_verifier(stage: Stage) -> Iterator[Hit]:
    """The tests run in the container that the agent has just used.

    An agent can replace `pytest`, or leave a process that writes the reward. This is a note because
    some tasks need it; `seatrial check` proves whether it can be abused.

    Bad `task.toml`:

        [verifier]
        timeout_sec = 60

    Good `task.toml`:

        artifacts = ["/app/summary.json"]

        [verifier]
        environment_mode = "separate"
    """
    if stage.config_problems is None and not stage.task.verifier_environment(stage.step):
        message = "The verifier shares the agent's container, so the agent can tamper with it."
        advice = 'Set environment_mode = "separate" under [verifier], and declare the artifacts.'
        yield Hit(stage.place_of("verifier"), "", message, advice)


@rule("verifier", "warning", by_default=False)
def root_agent(stage: Stage) -> Iterator[Hit]:
    """The agent runs as root, or as whichever user the image has.

    Root can change any tool that a shared verifier relies on.

    Bad `task.toml`:

        [agent]
        user = "root"

    Good `task.toml`:

        [agent]
        user = "agent"
    """
    users = [stage.step.agent.user if stage.step else None, stage.task.config.agent.user, "root"]
    user = next(str(user) for user in users if user is not None)
    if stage.config_problems is None and user.partition(":")[0] in ("root", "0"):
        advice = "Add a user to the image, and name it in user under [agent]."
        yield Hit(stage.place_of("agent", "user"), "", "The agent may run as root.", advice)


@rule("format", "warning")
def overlapping_artifacts(stage: Stage) -> Iterator[Hit]:
    """Two artifacts are saved to the same place, or one inside the other.

    Harbor keeps the first, and drops the other.

    Bad `task.toml`:

        artifacts = ["/app", "/app/summary.json"]

    Good `task.toml`:

        artifacts = ["/app"]
    """

    def saved_to(artifact: Artifact) -> str:
        return join("/", (artifact.destination or artifact.source).lstrip("/"))

    declared = stage.artifacts
    if not any(saved_to(artifact) == "/logs/artifacts" for artifact in declared):
        declared = [Artifact(source="/logs/artifacts"), *declared]  # Always collected.
    for first, second in combinations(declared, 2):
        if _overlap(saved_to(first), saved_to(second)):
            message = f"The artifacts {first.source} and {second.source} are saved over each other."
            advice = "Keep the one that covers both, or give one a destination of its own."
            yield Hit(stage.place_of("artifacts"), second.source, message, advice)


@rule("verifier", "error")
def artifact_log_overlap(stage: Stage) -> Iterator[Hit]:
    """An artifact carries `/logs/verifier` or `/logs/agent` into a separate verifier.

    The agent can then hand the verifier files that it trusts.

    Bad `task.toml`:

        artifacts = ["/logs"]

        [verifier]
        environment_mode = "separate"

    Good `task.toml`:

        artifacts = ["/app/summary.json"]

        [verifier]
        environment_mode = "separate"
    """
    for artifact in stage.artifacts if stage.task.verifier_environment(stage.step) else ():
        for logs in ("/logs/verifier", "/logs/agent"):
            if _overlap(join("/", artifact.source.lstrip("/")), logs):
                message = f"The artifact {artifact.source} overlaps {logs}, which Harbor manages."
                advice = "Have the agent write elsewhere, and declare that path."
                yield Hit(stage.place_of("artifacts"), artifact.source, message, advice)


def _overlap(one: str, other: str) -> bool:
    return is_within(one, other) or is_within(other, one)
