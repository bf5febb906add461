"""Fixed output for fixed input: record what the oracle's program gives, then give only that."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from seatrial._util import pysource
from seatrial.gate import explain, unseen
from seatrial.gate.attempt import Attempt
from seatrial.gate.checks.cheats import causes, seen_inputs
from seatrial.gate.checks.cheats.cheat import as_cheat, program
from seatrial.gate.checks.cheats.kinds.hollow import as_program
from seatrial.gate.deliverables.facts import Deliverable
from seatrial.gate.deliverables.priorities import ABSOLUTE_PATH
from seatrial.gate.experiments.experiment import Experiment, Planner
from seatrial.gate.experiments.run import measure
from seatrial.gate.results import Evidence
from seatrial.gate.trials import TaskTrials

DESCRIPTION = "delivers a program that only repeats the outputs of an earlier run of the tests"

_RECORDINGS = "/tmp/.seatrial-recordings"
_MAX_BYTES = 8 << 20


@Planner
def replay(trials: TaskTrials) -> Iterator[Experiment | Evidence]:
    """It needs tests that run a Python or shell program of the solution's."""
    if not trials.solution_passes():
        return
    facts = trials.facts()
    whole = (d for d in facts.programs if d.text and not d.excerpt)
    programs = [d for d in whole if d.kind in ("python", "shell")]
    if "python3" not in facts.survey.programs or not programs:
        return
    if facts.works_in_services:  # What the oracle left there would earn the reward.
        return
    named = sorted(set(ABSOLUTE_PATH.findall(facts.instruction)))
    recorders = {d.path: _wrapped(d, _recorder(d, n, named)) for n, d in enumerate(programs)}
    recording = Attempt("replay:record", "records its outputs", recorders, after_oracle=True)
    trial = measure(trials, recording, keep=_RECORDINGS)
    folder = trial.path / "kept"
    events = (event for n in range(len(programs)) for log in _logs(folder, n) for event in log)
    are_seen = seen_inputs.are_seen(facts, events)
    if explain.was_not_tried(trial):
        yield explain.without_reward(trial)
    elif large := [d.path for n, d in enumerate(programs) if _is_too_large(folder, n)]:
        advice = "See that the tests vary their inputs, and accept this finding."
        if are_seen:
            yield from unseen.unseen("replay", "Outputs were too large to replay", large, advice)
    elif writes := _replayers(programs, folder):
        attempt = Attempt("replay:fixed-output", DESCRIPTION, writes, after_oracle=True)
        cause = causes.FIXED_INPUTS if are_seen else causes.HIDDEN_FIXED_INPUTS
        yield as_cheat(attempt, "hollow", cause, is_proof=False)


def _is_too_large(folder: Path, number: int) -> bool:
    return any(file.lstat().st_size > _MAX_BYTES for file in folder.glob(f"{number}-*"))


def _replayers(programs: list[Deliverable], folder: Path) -> dict[str, bytes]:
    writes = {}
    for number, deliverable in enumerate(programs):
        runs, calls = _read_recordings(folder, number)
        if runs or calls:
            counter = f"/tmp/.seatrial-runs-{number}"
            replayer = program("replay", runs=runs, calls=calls, counter=counter)
            writes[deliverable.path] = _wrapped(deliverable, replayer)
    return writes


def _recorder(deliverable: Deliverable, number: int, named: list[str]) -> str:
    return program(
        "record",
        source=deliverable.text,
        path=deliverable.path,
        is_shell=deliverable.kind == "shell",
        named=named,
        log=f"{_RECORDINGS}/{number}",
        recorder=None,
    )


def _wrapped(deliverable: Deliverable, python: str) -> bytes:
    shell = f"exec python3 <(cat <<'END_OF_PROGRAM'\n{python}END_OF_PROGRAM\n) \"$@\"\n"
    return as_program(deliverable, python=python, shell=shell) or b""


def _read_recordings(folder: Path, number: int) -> tuple[list[Any], dict[str, dict[str, str]]]:
    """Each run of the program, and the result of each call to one of its functions."""
    runs, calls = [], defaultdict[str, dict[str, str]](dict)
    for log in _logs(folder, number):
        events = []
        for event in log:
            match event:
                case ("call", str(function), str(arguments), str(result)):
                    calls[function].setdefault(arguments, result)
                case (kind, *_) if kind != "given":
                    events.append(event)
        if events:
            runs.append(events)
    return runs, dict(calls)


def _logs(folder: Path, number: int) -> Iterator[list[Any]]:
    """The events of each process. Of a very long log, the first of them."""
    for file in sorted(folder.glob(f"{number}-*")):
        if file.is_symlink() or not file.is_file():
            continue
        events = []
        with file.open(errors="replace") as log:
            for line in log.read(_MAX_BYTES).split("\n")[:-1]:
                with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                    events.append(pysource.literal(line))
        yield events
