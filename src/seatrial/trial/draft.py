"""A trial's record while it is being made."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from seatrial.results import Trial, TrialError
from seatrial.results.records import Span
from seatrial.results.steps import why_it_stops, with_steps
from seatrial.task import StepFolder
from seatrial.trial.faults import TRIAL_FAILURES, as_trial_error, was_cut_short


class Draft:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.notes: list[str] = []
        self.activity = "building"

    def set(self, **changes: Any) -> None:
        self.trial = replace(self.trial, **changes)

    def record(self, error: TrialError, *, final: bool = False) -> None:
        """Keep one error. The one that cost the trial its reward matters most."""
        earlier = self.trial.error
        if earlier:
            self.notes.append(str(earlier if final else error))
        if final or not earlier:
            self.set(error=error)

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Whatever goes wrong is recorded, not raised."""
        try:
            yield
        except TRIAL_FAILURES as error:
            self.record(as_trial_error(error), final=True)

    @contextmanager
    def timed(self, phase: str) -> Iterator[None]:
        started = datetime.now(UTC)
        try:
            yield
        finally:
            self.set(timings={**self.trial.timings, phase: Span(started, datetime.now(UTC))})

    def add_step(self, step: Trial, stage: StepFolder) -> bool:
        """Return whether the trial goes on after it."""
        step = replace(step, notes=tuple(note for note in step.notes if note not in self.notes))
        self.trial = with_steps(self.trial, [*self.trial.steps, step], stage.whole.config)
        self.set(approximate=self.trial.approximate or step.approximate)
        reason = why_it_stops(step, stage.step)
        if reason and self.trial.steps_not_run:
            self.notes.append(f"The trial stopped after the step {step.step}. {reason}")
        return not reason

    def done(self) -> Trial:
        return replace(self.trial, notes=tuple(dict.fromkeys(self.notes)))


class StepDraft(Draft):
    def record(self, error: TrialError, *, final: bool = False) -> None:
        """Harbor keeps the agent's error over the verifier's, and so counts the earlier steps."""
        earlier = self.trial.error
        harbor_has_none = earlier is not None and earlier.kind == "OutOfMemoryError"
        super().record(error, final=final and (harbor_has_none or was_cut_short(error)))
