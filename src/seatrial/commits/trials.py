"""Trials of a draft, which find what was installed and which tests the fix turns to passing."""

import math
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from seatrial._util.files import create_tree
from seatrial._util.plain_text import first_few
from seatrial.commits.change import Change
from seatrial.commits.layout import Layout
from seatrial.commits.recipe import Files, Probe, UnfitError
from seatrial.jobs import Runner
from seatrial.jobs.runner import Watcher
from seatrial.results import Trial
from seatrial.results.diagnosis import indent, last_lines
from seatrial.settings import Settings
from seatrial.task import load_task
from seatrial.trial.agents.scripts import Agent, Nop, Oracle
from seatrial.trial.options import TrialOptions

_TRIES = 3
_LEAST_SECONDS, _MARGIN = 60, 10
_PRINTED = "/logs/verifier/printed"


class AlreadyPassingError(UnfitError):
    is_final = True


@dataclass(frozen=True)
class Sets:
    fail_to_pass: list[str]
    pass_to_pass: list[str]
    seconds: int
    """How long the tests may take."""
    notes: list[str]


@dataclass(frozen=True)
class Trials:
    scratch: Path
    settings: Settings
    watcher: Watcher

    def pins(self, layout: Layout, probe: Probe) -> Files:
        script = f"#!/bin/bash\n{probe.command} > {_PRINTED}\necho 0 > /logs/verifier/reward.txt\n"
        loose = replace(layout, environment=probe.files)
        [trial] = self._run(loose, [Nop()], {"tests/test.sh": script.encode()})
        return probe.pin((trial.path / "verifier/printed").read_bytes())

    def sets(self, layout: Layout) -> Sets:
        [fixed] = self._run(layout, [Oracle()])
        if _timed_out(fixed):
            raise UnfitError(f"The tests take over {layout.seconds} s. Give fewer, with --test.")
        # Without the fix they may never end, so the rest run under the task's own limit.
        limit = max(_LEAST_SECONDS, _MARGIN * math.ceil(fixed.timings["tests"].seconds))
        layout = replace(layout, seconds=limit)
        [broken] = self._run(layout, [Nop()])
        _sets([fixed, broken], layout)  # It raises if there is no point in going on.
        again: list[Agent] = [Oracle()] if _timed_out(broken) else [Oracle(), Nop()]
        return _sets([fixed, broken, *self._run(layout, again * (_TRIES - 1))], layout)

    def _run(
        self, layout: Layout, agents: Sequence[Agent], more: Mapping[str, bytes] | None = None
    ) -> list[Trial]:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        create_tree(folder / layout.name, layout.entries(more))
        task = load_task(folder / layout.name)
        # A test that needs the network is no test to require.
        with Runner(replace(self.settings, network="none"), folder / "job") as runner:
            futures = [runner.submit(task, one, TrialOptions(n)) for n, one in enumerate(agents)]
            runner.wait(futures, self.watcher)
        trials = [future.result() for future in futures]
        if error := next((trial.error for trial in trials if trial.error), None):
            raise UnfitError(error.message)
        return trials


def _sets(trials: Sequence[Trial], layout: Layout) -> Sets:
    after, before = (
        [_passed(trial) for trial in trials if trial.agent == name] for name in ("oracle", "nop")
    )
    steady, once = set.intersection(*after), set.union(*before)
    steady -= _named_by_the_clock(steady, layout.change)
    kept = steady & set.intersection(*before)
    if not steady - once:
        raise _why_none(trials[0], steady)
    flaky = (set.union(*after) - steady) | (steady & once - kept)
    failing = [n for n, status in _results(trials[0]).items() if status == "failed"]
    notes = [
        *_left_out("are flaky, or change their names", flaky),
        *_left_out("fail even with the fix", {*failing} - flaky),
    ]
    if _timed_out(trials[1]):
        notes.append(
            f"Without the fix, the tests do not end in {layout.seconds} s. "
            "Each that gave no result by then counts as failing."
        )
    return Sets(sorted(steady - once), sorted(kept), layout.seconds, notes)


def _named_by_the_clock(names: set[str], change: Change) -> set[str]:
    """A test with today's date or time in its name would be missing tomorrow."""
    written = "\n".join(map(change.commit.text, change.roots))
    moment = re.compile(rf"[\d/.-]*{datetime.now(UTC).year}[\d/.-]*|\d\d:\d\d")
    return {name for name in names if any(one not in written for one in moment.findall(name))}


def _why_none(fixed: Trial, steady: set[str]) -> UnfitError:
    printed = indent(last_lines(fixed.verifier_output.partition("These must pass")[0], 15))
    if not steady:
        return UnfitError(f"No test passes with the fix in place. The tests printed:\n{printed}")
    if "failed" in _results(fixed).values():
        cause = "No test goes from failing to passing, and some fail even with the fix"
        return UnfitError(f"{cause}:\n{printed}")
    cause = f"The {len(steady)} tests that pass with the fix also pass without."
    if skipped := [name for name, status in _results(fixed).items() if status == "skipped"]:
        cause += (
            f" These were skipped, and may need a package or a build step: {first_few(skipped)}."
        )
    return AlreadyPassingError(cause)


def _left_out(why: str, names: set[str]) -> Iterator[str]:
    if names:
        shown = first_few([name[:100] for name in sorted(names)])
        yield f"Left out, since they {why}: {shown}."


def _timed_out(trial: Trial) -> bool:
    return "timed out" in _results(trial)


def _passed(trial: Trial) -> set[str]:
    return {name for name, status in _results(trial).items() if status == "passed"}


def _results(trial: Trial) -> dict[str, str]:
    file = trial.path / "verifier/results.txt"
    lines = file.read_text(errors="replace").split("\n") if file.is_file() else []
    return {name: status for status, _, name in (line.partition("\t") for line in lines) if name}
