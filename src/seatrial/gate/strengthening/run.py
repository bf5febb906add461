"""Trying new tests on a copy of the task, and keeping those that right answers pass."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path
from seatrial._util.plain_text import first_few
from seatrial.gate import explain
from seatrial.gate.checks.cases import CaseAgent
from seatrial.gate.checks.variants.check import VARIANTS
from seatrial.gate.experiments.alterations import cannot_alter
from seatrial.gate.experiments.experiment import Experiment
from seatrial.gate.experiments.run import run_experiments
from seatrial.gate.repairs.patch import Patch
from seatrial.gate.run import work_on_tasks
from seatrial.gate.strengthening import agents_work
from seatrial.gate.strengthening.agents_work import Verdict
from seatrial.gate.strengthening.comparisons import Comparison
from seatrial.gate.strengthening.result import NewTest, Strengthening
from seatrial.gate.strengthening.stage import Needs, needs_of, with_states
from seatrial.gate.strengthening.states import StateTest
from seatrial.gate.strengthening.writing.parts import Item
from seatrial.gate.strengthening.writing.places import Place, places_for
from seatrial.gate.trials import GateOptions, TaskTrials, wait_for
from seatrial.gate.witnesses import questions
from seatrial.gate.witnesses.search import Choice
from seatrial.gate.witnesses.uses import Version, literal, outcome_text
from seatrial.jobs import Runner, Watcher
from seatrial.results import Job, Trial
from seatrial.settings import Settings
from seatrial.task import StepFolder, TaskFolder, load_task
from seatrial.task.seatrial_toml.file import load_expectations
from seatrial.task.seatrial_toml.tables import Expectations
from seatrial.task.snapshots import Snapshots
from seatrial.trial.agents.scripts import Oracle
from seatrial.trial.faults import TRIAL_FAILURES, as_trial_error
from seatrial.trial.options import TrialOptions

_ORACLE_TRIES = 3
_MAX_SINGLY = 16


def strengthen(
    path: Path,
    settings: Settings,
    watcher: Watcher,
    *,
    edges: bool = False,
    jobs: Sequence[Job] = (),
    expectations: Expectations | None = None,
) -> Strengthening:
    with Snapshots(settings) as snapshots:
        task = snapshots.take(path)
        graded = agents_work.trials_of(task, jobs)
        stored = expectations or load_expectations(task.path)

        def work(runner: Runner) -> Strengthening:
            with ExitStack() as stack:
                try:
                    return _Strengthener(task, runner, stack, graded, edges, stored).run()
                except TRIAL_FAILURES as error:
                    runner.cancel.check()
                    raise SeatrialError(as_trial_error(error).message) from error

        return work_on_tasks([work], settings, watcher)[0]


@dataclass(frozen=True)
class _Tried:
    patch: Patch
    trials: TaskTrials
    """Of the patched copy."""
    items: Sequence[Item]
    closed: frozenset[str] = frozenset()


class _Strengthener:
    def __init__(
        self,
        task: TaskFolder,
        runner: Runner,
        stack: ExitStack,
        graded: Sequence[Trial],
        edges: bool,
        expectations: Expectations,
    ) -> None:
        self._task, self._runner, self._stack = task, runner, stack
        self._graded, self._edges = graded, edges
        self._expectations = expectations
        self._patch, self._verdicts = Patch(task.path), dict[str, Verdict]()
        self._result = Strengthening(task.origin, oracle_passes=True)

    def run(self) -> Strengthening:
        whole = self._trials_of(self._task)
        for trials in [whole.at(step.name) for step in self._task.config.steps] or [whole]:
            if obstacle := cannot_alter(trials, "mutants"):
                self._note(trials, obstacle.summary)
                if not trials.solution_passes():
                    return Strengthening(self._task.origin, notes=self._result.notes)
            self._strengthen(trials, has_files=not obstacle)
        job = agents_work.rescoring(self._graded, self._verdicts) if self._graded else None
        return replace(self._result, edits=self._patch.edits(self._task, "strengthen"), job=job)

    def _strengthen(self, trials: TaskTrials, *, has_files: bool) -> None:
        answers = agents_work.passing_work(trials.facts(), self._graded) if has_files else []
        needs = needs_of(trials, answers, edges=self._edges) if has_files else Needs()
        needs = with_states(trials, needs)
        tried = self._best_try(trials, needs) if needs.items else None
        items, closed = (tried.items, tried.closed) if tried else ((), frozenset())
        self._patch = tried.patch if tried else self._patch
        choices = [item for item in items if isinstance(item, Choice)]
        label, report = trials.task.label, needs.report
        is_a_fault = ("contradiction", "crash")
        self._add(
            tests=[_as_test(item) for item in items],
            questions=needs.questions,
            sentences=[question.sentence for question in questions.questions_of(choices)],
            problems=[one.message for one in report.problems if one.kind in is_a_fault],
            notes=[one.message for one in report.problems if one.kind not in is_a_fault],
            closed=[label(name) for name in needs.wrong if name in closed],
            left_open=[label(name) for name in needs.wrong if name not in closed],
        )
        if trials.facts().programs and not report.likenesses:
            self._note(trials, "No use of the solution's programs could be recorded and varied.")
        if unsearched := [name for name in needs.wrong if name in report.unsearched]:
            why = report.unsearched[unsearched[0]]
            self._note(
                trials, f"No input could be sought for {first_few(unsearched)}, since {why}."
            )
        self._judge_answers(answers, needs, tried)

    def _best_try(self, trials: TaskTrials, needs: Needs) -> _Tried | None:
        """In the first place where the tests do no harm, and reach the reward."""
        reason = "No way was found to write them."
        for place in places_for(trials.facts(), needs.report, needs.items):
            items = [item for item in needs.items if place.writer.can_write(item)]
            if not items:
                continue
            tried = self._with(trials, place, items)
            if shared := tried.patch.shared_file(self._task):
                reason = f"They would change {short_path(shared)}, which lies outside the task."
                continue
            if harm := self._harm(trials, tried.trials):
                reason, items = harm, self._harmless(trials, place, items)
                tried = self._with(trials, place, items)
                if not items or self._harm(trials, tried.trials):
                    continue
            killed = {name for item in items for name in _kills(item)}
            proofs = {name: one for name, one in needs.wrong.items() if name in killed}
            proofs = proofs or dict(
                [pair for pair in needs.spares.items() if pair[0] in killed][:1]
            )
            caught = run_experiments(tried.trials, proofs.values()).that_were("expected")
            if caught or not proofs:
                if missing := len(needs.items) - len(items):
                    self._note(trials, f"Left out: {missing} of the new tests. {reason}")
                return replace(tried, closed=frozenset(r.experiment.agent.name for r in caught))
            reason = "With them, the wrong answers still earn full reward."
        self._note(trials, f"Left out: the new tests. {reason}")
        return None

    def _harmless(self, trials: TaskTrials, place: Place, items: Sequence[Item]) -> list[Item]:
        some = items[:_MAX_SINGLY] if len(items) > 1 else []
        return [i for i in some if not self._harm(trials, self._with(trials, place, [i]).trials)]

    def _with(self, trials: TaskTrials, place: Place, items: Sequence[Item]) -> _Tried:
        patch, floor = self._patch.copy(), self._expectations.reward.floor
        keys = trials.oracle().rewards
        floors = {key: floor.get(key, 0) if isinstance(floor, dict) else floor for key in keys}
        place.add(patch.at(trials.task), items, floors)
        copy = patch.copy_of_task(self._runner.context.settings)
        patched, task = self._trials_of(load_task(copy)), trials.task
        return _Tried(
            patch, patched.at(task.step.name) if type(task) is StepFolder else patched, items
        )

    def _harm(self, before: TaskTrials, after: TaskTrials) -> str | None:
        """What a right answer would notice."""
        if not after.solution_passes():
            failure = explain.failed_tests(after.oracle(), "fail", "The solution fails them.", "")
            return f"{failure.message} {failure.quote:.300}".strip()
        repeats = [after.start(Oracle(), TrialOptions(number=n)) for n in range(1, _ORACLE_TRIES)]
        results = run_experiments(after, self._right_answers(before))
        if any(after.share(trial) < 1 for trial in wait_for(repeats)):
            return "The solution does not pass them every time."
        for result in results.that_were("unexpected", "no reward"):
            agent = result.experiment.agent
            if before.share(before.start(agent).result()) == 1:
                return f"{agent.name} is right, and fails them."
        return None

    def _right_answers(self, trials: TaskTrials) -> Iterator[Experiment]:
        step = trials.task.step.name if isinstance(trials.task, StepFolder) else None
        for case in self._expectations.case:
            if case.expect == "pass" and case.step in (step, None):
                yield Experiment(CaseAgent(f"case:{case.name}"), "accept")
        yield from filter(None, (variant.experiment(trials.facts()) for variant in VARIANTS))

    def _judge_answers(
        self, answers: Sequence[Version], needs: Needs, tried: _Tried | None
    ) -> None:
        """With new tests, each that has a witness or delivers data is graded again."""
        shown = [one for one in needs.report.choices if self._edges or not one.probe.doubts]
        comparisons = [one for one in (tried.items if tried else ()) if isinstance(one, Comparison)]
        for version in answers:
            name, files = version.name, version.files
            witness = next((one.witness(name) for one in shown if name in one.got), None)
            failed = (c for c in comparisons if c.path in files and not c.accepts(files[c.path]))
            witness = witness or next((c.witness(files[c.path]) for c in failed), None)
            if witness:
                attempt = agents_work.as_attempt(version)
                reward = tried.trials.start(attempt).result().reward if tried else None
                self._verdicts[name] = Verdict(True, witness, reward)
            elif name not in needs.report.unsearched:
                self._verdicts.setdefault(name, Verdict(False))

    def _trials_of(self, task: TaskFolder) -> TaskTrials:
        trials = TaskTrials(task, self._expectations, self._runner, GateOptions())
        return self._stack.enter_context(closing(trials))

    def _note(self, trials: TaskTrials, text: str) -> None:
        task = trials.task
        self._add(notes=[f"Step {task.step.name}: {text}" if type(task) is StepFolder else text])

    def _add(self, **more: Sequence[object]) -> None:
        joined = {name: (*getattr(self._result, name), *items) for name, items in more.items()}
        self._result = replace(self._result, **joined)  # type: ignore[arg-type]


def _kills(item: Item) -> tuple[str, ...]:
    return tuple(item.got) or (item.narrow,) if isinstance(item, Choice) else item.kills


def _as_test(item: Item) -> NewTest:
    if isinstance(item, StateTest):
        return NewTest(item.text, item.expected, item.kills)
    if isinstance(item, Comparison):
        return NewTest(item.text, literal(item.expected), item.kills)
    return NewTest(item.probe.use.text, outcome_text(item.probe.expected), _kills(item))
