"""The verifier's part of a trial."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from seatrial._util.tree import TooLargeError, placed
from seatrial.engines.protocol import EngineError, TimedOutError
from seatrial.results.diagnosis import (
    NO_SPACE,
    WRITE_LESS,
    cannot_start,
    diagnose,
    indent,
    last_lines,
)
from seatrial.results.logs import read_log
from seatrial.results.sandbox_files import save_tree
from seatrial.task import StepFolder, TaskFolder
from seatrial.trial.containers.container import BEFORE_REWARD_SECONDS, Container
from seatrial.trial.faults import Fault
from seatrial.trial.patience import call_patiently
from seatrial.trial.rewards import read_rewards

_LOGS = "/logs/verifier"
_SCRIPT = "/tests/test.sh"
_OUTPUT = "test-stdout.txt"


def verify(
    container: Container,
    task: TaskFolder,
    env: Mapping[str, str],
    timeout: float,
    folder: Path,
    notes: list[str],
) -> dict[str, float]:
    """Run the tests, copy their logs into ``folder``, and return the rewards.

    A ``timeout`` below the task's own limit stops only tests that are busy.
    """
    limit = task.config.verifier.timeout_sec
    text = f"({_SCRIPT}) > {_LOGS}/{_OUTPUT} 2>&1"
    try:
        with container.phase(connected=container.network.verifier):
            _install_tests(container, task)
            command = container.command(text, task.config.verifier.user, env, limit)
            code = call_patiently(container, command, timeout, notes)
    except TimedOutError:
        with suppress(Fault, EngineError):
            _download_logs(container, folder, notes)
        table = "steps.verifier" if isinstance(task, StepFolder) else "verifier"
        raise Fault(
            "VerifierTimeoutError",
            f"{task.source('tests/test.sh')} had not ended after {limit:g} s."
            f"{_last_words(folder)}\n"
            f"Give whatever it waits for a deadline, or raise [{table}].timeout_sec in task.toml.",
        ) from None
    container.let_stragglers_run(BEFORE_REWARD_SECONDS)
    _download_logs(container, folder, notes)
    try:
        rewards = read_rewards(folder, notes)
    except Fault as fault:
        # `grader > reward.txt` leaves an empty file, whatever it was that stopped the grader.
        is_empty = fault.error.kind == "RewardFileEmptyError"
        if is_empty and (cause := _what_stopped_it(container, folder)):
            raise Fault(fault.error.kind, f"{fault}\n{cause}") from fault
        raise
    if rewards is None:
        raise Fault("RewardFileNotFoundError", _why_no_reward(container, task, folder, code))
    return rewards


def _install_tests(container: Container, task: TaskFolder) -> None:
    if container.reuse:  # Its starting point has no reward, and test.sh has its run bit.
        if not container.definition.holds_tests:
            container.sandbox.put(placed(container.reuse.tests, "/tests"))
        return
    if code := container.as_root(f"rm -f -- {_LOGS}/reward.txt {_LOGS}/reward.json"):
        raise Fault(
            "RuntimeError",
            f"`rm` failed with exit code {code} while clearing old rewards from {_LOGS}. "
            "The agent broke that program or that folder; a separate verifier prevents this.",
        )
    if not container.definition.holds_tests:
        container.sandbox.put(placed(task.upload("tests"), "/tests"))
    container.as_root(f"chmod +x {_SCRIPT}")


def _download_logs(container: Container, folder: Path, notes: list[str]) -> None:
    try:
        entries = container.sandbox.get_contents(_LOGS)
    except TooLargeError as error:
        raise Fault("DownloadVerifierDirError", f"{error} Make the tests write less.") from error
    if not entries or entries[0].kind != "dir":
        raise Fault("DownloadVerifierDirError", f"{_LOGS} is gone. Nothing may remove that folder.")
    if refused := save_tree(entries, folder):
        notes.append(f"Not copied out of {_LOGS}, being unsafe: {', '.join(refused[:3])}")


def _last_words(folder: Path) -> str:
    lines = last_lines(read_log(folder, _OUTPUT))
    return f" It last printed:\n{indent(lines)}" if lines else " It printed nothing."


def _what_stopped_it(container: Container, folder: Path) -> str | None:
    if container.sandbox.ran_out_of_memory():
        return "It ran out of memory. Raise memory_mb in task.toml."
    if symptom := diagnose(read_log(folder, _OUTPUT)):
        return str(symptom)
    # A full disk has no room for the complaint about it either.
    probe = f"[[ $(LC_ALL=C; {{ echo >{_LOGS}/.probe; }} 2>&1) = *'{NO_SPACE}'* ]]"
    return f"The disk was full. {WRITE_LESS}" if container.as_root(probe) == 0 else None


def _why_no_reward(container: Container, task: TaskFolder, folder: Path, code: int | None) -> str:
    file = task.source("tests/test.sh")
    lead = f"{file} wrote no reward{'' if code is None else f' (exit code {code})'}."
    found = container.sandbox.get_contents(_SCRIPT)
    if not found and container.definition.holds_tests:
        dockerfile = task.source("tests/Dockerfile")
        return f"The verifier's image has no {_SCRIPT}. Add `COPY . /tests` to {dockerfile}."
    script = found[0].data if found else b""
    if cause := cannot_start(file, script) or _what_stopped_it(container, folder):
        return f"{lead} {cause}"
    advice = f"Make every path through it write {_LOGS}/reward.txt."
    stops_early = re.search(rb"^[ \t]*set +(-\w*e|-o +errexit)|^#!.* -\w*e", script, re.MULTILINE)
    if stops_early and code:
        line = script.count(b"\n", 0, stops_early.start()) + 1
        advice = f"`set -e` on line {line} ends it at the first failure. {advice}"
    return f"{lead}{_last_words(folder)}\n{advice}"
