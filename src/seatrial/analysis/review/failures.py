"""Where failing runs failed, and which tasks that puts under suspicion."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from seatrial.analysis.attempts import is_an_agent
from seatrial.analysis.pass_mark import passed
from seatrial.analysis.review.flag import shortened
from seatrial.results import Trial, bucket, by_task
from seatrial.results.diagnosis import diagnose, last_lines, uncaught_exception

NEAR_ZERO = 0.05
ENOUGH_TRIES = 3

_SECTION = re.compile(r"^_+ (?!_ )(?:ERROR at \w+ of )?(\S.*?) _+$", re.MULTILINE)
_PLACE = re.compile(r"^(?:(\S+\.\w+):(\d+): | +File \"(.+)\", line (\d+), in test)", re.MULTILINE)
_ASSERTION = re.compile(
    r"^E +((?:\w+\.)*\w*(?:Error|Exception|Failed)\b.*|assert .*)", re.MULTILINE
)


@dataclass(frozen=True)
class Failure:
    test: str | None
    """None when no test was named."""
    line: str | None
    """As FILE:LINE."""
    message: str

    @property
    def way(self) -> tuple[str | None, str]:
        """Equal for two runs that failed alike. Messages vary with what each run produced."""
        return self.test, self.line or ("" if self.test else re.sub(r"\d+", "0", self.message))

    def __str__(self) -> str:
        return " at ".join(filter(None, (self.test, self.line))) or self.message


@dataclass(frozen=True)
class FailureGroup:
    task: str
    failure: Failure
    trials: tuple[Trial, ...]
    n_tries: int
    """Of the task, with a reward."""


@dataclass(frozen=True)
class Suspect:
    task: str
    kind: str
    """``same-failure``, ``near-zero`` or ``oracle-fails``."""
    reason: str


def failures_of(trial: Trial) -> tuple[Failure, ...]:
    output = trial.verifier_output
    pieces = _SECTION.split(output)
    sections = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    failed = [test for test in trial.tests if test.status in ("failed", "error")]
    if failed:
        return tuple(_located(test.name, test.message, sections) for test in failed)
    symptom, assertions = diagnose(output), _ASSERTION.findall(output)
    told = (assertions and assertions[-1]) or (symptom and symptom.quote)
    message = told or uncaught_exception(output) or last_lines(output, 1)
    return (Failure(None, None, shortened(message)),) if message else ()


def group_failures(
    trials: Sequence[Trial], failures: Mapping[Path, Sequence[Failure]]
) -> Iterator[FailureGroup]:
    """For each task, the commonest first. A run that failed several tests is in several groups."""
    for task, tries in by_task(trial for trial in trials if trial.reward is not None).items():
        found = [(failure, trial) for trial in tries for failure in failures.get(trial.path, ())]
        ways = bucket(found, lambda row: row[0].way).values()
        for rows in sorted(ways, key=len, reverse=True):
            alike = {trial.path: trial for _, trial in rows}
            yield FailureGroup(task, rows[0][0], tuple(alike.values()), len(tries))


def suspects(
    trials: Sequence[Trial], groups: Sequence[FailureGroup], pass_at: float | None
) -> Iterator[Suspect]:
    honest = [t for t in trials if t.reward is not None and (t.agent == "oracle" or is_an_agent(t))]
    totals = Counter(_who(trial) for trial in honest)
    total_passes = Counter(_who(trial) for trial in honest if passed(trial, pass_at))
    by_name = bucket(groups, lambda group: group.task)
    for task, everyone in by_task(honest).items():
        if failed := [t for t in everyone if t.agent == "oracle" and not passed(t, pass_at)]:
            yield Suspect(task, "oracle-fails", f"Its own solution earned {failed[0].reward:g}.")
        tries = [trial for trial in everyone if trial.agent != "oracle"]
        passes, agents = sum(passed(trial, pass_at) for trial in tries), set(map(_who, tries))
        # A weak agent fails sound tasks too, so the reader needs to know how it did elsewhere.
        others = sum(totals[agent] for agent in agents) - len(tries)
        other_passes = sum(total_passes[agent] for agent in agents) - passes
        context = f" On other tasks, {other_passes} of {others} tries passed." if others else ""
        if reason := _same_failure(tries, by_name.get(task, [])):
            yield Suspect(task, "same-failure", reason + context)
        elif len(tries) >= ENOUGH_TRIES and passes <= NEAR_ZERO * len(tries):
            yield Suspect(task, "near-zero", f"{passes} of {len(tries)} tries passed.{context}")


def _who(trial: Trial) -> tuple[str, str | None]:
    return trial.agent, trial.model


def _same_failure(tries: Sequence[Trial], groups: Sequence[FailureGroup]) -> str | None:
    agents, paths = len(set(map(_who, tries))), {trial.path for trial in tries}
    shared = [g.failure for g in groups if paths <= {trial.path for trial in g.trials}]
    if not shared or (agents < 2 and len(tries) < ENOUGH_TRIES):
        return None
    who = f"{agents} agents" if agents > 1 else "one agent"
    return f"All {len(tries)} tries, by {who}, failed the same way: {shared[0]}."


def _located(name: str, message: str, sections: Mapping[str, str]) -> Failure:
    """pytest heads each failure's traceback with the test's name, and its class if it has one."""
    dotted = name.replace("::", ".")
    titles = (title for title in sections if title == dotted or title.endswith(f".{dotted}"))
    section = sections.get(next(titles, ""), "")
    found = [tuple(filter(None, groups)) for groups in _PLACE.findall(section)]
    places = [f"{posixpath.basename(file)}:{number}" for file, number in found]
    # A traceback may begin in a library, such as one that wraps the test.
    line = min(places, key=lambda place: "test" not in place, default=None)
    assertion = _ASSERTION.search(section)
    return Failure(name, line, shortened(assertion[1] if assertion else message.partition("\n")[0]))
