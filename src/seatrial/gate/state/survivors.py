"""What each changed solution that passes leaves differently, and whether that was asked for."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from seatrial._util.hashes import hash_text
from seatrial.gate.attempt import Attempt
from seatrial.gate.deliverables.priorities import ABSOLUTE_PATH
from seatrial.gate.experiments.experiment import ExperimentResult
from seatrial.gate.state import snapshot
from seatrial.gate.state.asked import sentence_for
from seatrial.gate.state.changes.change import Change
from seatrial.gate.state.differences import Difference, differences
from seatrial.gate.state.facts import State
from seatrial.gate.state.sentences import Sentence, sentences_of
from seatrial.gate.trials import TaskTrials

_TOO_WIDE = {"/etc", "/usr", "/var", "/bin", "/usr/bin", "/usr/sbin", "/var/lib", "/tmp"}
_NO_STATE = ("/proc", "/sys", "/dev", "/logs")
_MAX_NAMED, _MAX_KNOWN = 60, 600
_PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class Breach:
    difference: Difference
    sentence: str


@dataclass(frozen=True)
class Survivor:
    change: Change
    result: ExperimentResult
    differences: Sequence[Difference] | None = None
    """None if its state is unknown."""
    breach: Breach | None = None

    @property
    def is_harmless(self) -> bool:
        return self.differences is not None and not self.breach

    @property
    def cause(self) -> object:
        return self.breach and self.breach.difference.fact

    @property
    def size(self) -> int:
        return len(self.differences or ())


def examine(trials: TaskTrials, control: Attempt, survivors: Sequence[Survivor]) -> list[Survivor]:
    """The solution runs before them all and again after, so that the clock is seen to be chance."""
    first = _state(trials, control, []) if survivors else None
    if first is None:
        return list(survivors)
    known = [fact.subject for fact in first if fact.kind == "file" and not fact.aspect]
    # On a slow machine, a script that was cut short would seem to differ.
    span = trials.oracle().timings.get("agent_execution")
    is_quick = span and span.seconds < _PATIENCE_SECONDS / 10
    seconds = _PATIENCE_SECONDS if is_quick else None
    attempts = [one.change.attempt(trials.facts(), seconds) for one in survivors]
    with ThreadPoolExecutor(trials.runner.settings.at_once, "seatrial-state") as pool:
        states = list(pool.map(partial(_state, trials, known=known), attempts))
    second = _state(trials, control, known, after=hash_text(ascii(attempts)))
    sentences = sentences_of(trials.facts().instruction)
    return [
        _judged(one, differences(first, second, state), sentences) if state and second else one
        for one, state in zip(survivors, states, strict=True)
    ]


def first_breach(found: Sequence[Difference], sentences: Sequence[Sentence]) -> Breach | None:
    pairs = ((one, sentence_for(one, sentences)) for one in found)
    return next((Breach(one, sentence.text) for one, sentence in pairs if sentence), None)


def _judged(one: Survivor, found: Sequence[Difference], sentences: Sequence[Sentence]) -> Survivor:
    return replace(one, differences=found, breach=first_breach(found, sentences))


def _state(
    trials: TaskTrials, attempt: Attempt, known: Sequence[str], after: str = ""
) -> State | None:
    paths = dict.fromkeys(ABSOLUTE_PATH.findall(trials.facts().instruction))
    named = [path for path in paths if path not in _TOO_WIDE and not path.startswith(_NO_STATE)]
    sought = snapshot.Sought(named[:_MAX_NAMED], known[:_MAX_KNOWN])
    work = partial(snapshot.state_after, trials.runner.context, trials.task, attempt, sought)
    return trials.remembered("state", (attempt.text, sought.script, after), work)
