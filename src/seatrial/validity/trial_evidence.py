"""The audit's trials: the gate, and then those that only an audit needs."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from seatrial.engines.reach import reach_of
from seatrial.gate import Evidence, Gate, history
from seatrial.gate.checks.mutants.sample import SAMPLE_SIZE, choose_mutants
from seatrial.gate.experiments.alterations import cannot_alter
from seatrial.gate.run import GateWatcher, check_tasks, work_on_tasks
from seatrial.gate.trials import GateOptions, TaskTrials
from seatrial.jobs import Runner
from seatrial.results import Trial
from seatrial.settings import Settings
from seatrial.task.seatrial_toml.checklist import Grader
from seatrial.task.snapshots import Snapshots
from seatrial.trial.agents.scripts import Oracle
from seatrial.trial.faults import TRIAL_FAILURES, as_trial_error
from seatrial.trial.options import TrialOptions
from seatrial.validity.answers import TaskAnswer, delivered_answer
from seatrial.validity.coverage import NotMeasured, measure_coverage, together
from seatrial.validity.file_evidence import FileEvidence
from seatrial.validity.graders import by_deliverables
from seatrial.validity.probes import run_probes
from seatrial.validity.results import Coverage, GraderProbe

SOLVE_FIRST = "The solution must earn full reward first."

_CUT_OFF = -1
"""In place of a number, which keeps this trial apart from the gate's of the same agent."""
_OF_TEXT = {"matched", "substring", "answer"}
_OF_CODE = {"unit", "fuzzed", "end-to-end"}


@dataclass(frozen=True)
class TrialEvidence:
    gate: Gate
    problem: str = ""
    """Why nothing more than the gate could be tried."""
    instruction: str = ""
    graders: Mapping[Grader, Evidence] = field(default_factory=dict)
    """For tests that lint could not classify."""
    answer: TaskAnswer | None = None
    probes: tuple[GraderProbe, ...] = ()
    coverage: Coverage | NotMeasured = field(default_factory=NotMeasured)
    mutant_kinds: Mapping[str, str] = field(default_factory=dict)
    cut_off: Trial | None = None
    """The solution, judged by a verifier that has no network."""


def try_tasks(
    file_evidence: Sequence[FileEvidence],
    settings: Settings,
    options: GateOptions,
    watcher: GateWatcher,
    snapshots: Snapshots,
) -> list[TrialEvidence]:
    if not file_evidence:
        return []
    paths = [files.path for files in file_evidence]
    gates = check_tasks(paths, settings, options, watcher, snapshots)
    works = [
        partial(_try_more, files, gate, options, snapshots)
        for files, gate in zip(file_evidence, gates, strict=True)
    ]
    return work_on_tasks(works, settings, lambda progress: watcher(progress, gates))


def _try_more(
    files: FileEvidence, gate: Gate, options: GateOptions, snapshots: Snapshots, runner: Runner
) -> TrialEvidence:
    if not files.has_solution:
        return TrialEvidence(gate, "There is no solution to start from.")
    if not any(item.status == "pass" and item.trials for item in gate["oracle"].evidence):
        return TrialEvidence(gate, SOLVE_FIRST)
    try:
        trials = TaskTrials(snapshots.take(files.path), files.expectations, runner, options)
        with closing(trials):
            can_cut = reach_of(runner.engine).enforces_limits and not files.is_offline
            tried = TrialEvidence(gate, cut_off=_without_network(trials) if can_cut else None)
            for step in [trials.at(step.name) for step in trials.task.config.steps] or [trials]:
                if skipped := cannot_alter(step, "probes"):
                    tried = replace(tried, problem=skipped.summary)
                else:
                    tried = _altered(tried, files, step)
    except TRIAL_FAILURES as error:
        return TrialEvidence(gate, as_trial_error(error).message)
    _remember(tried, runner.settings)
    return tried


def _altered(tried: TrialEvidence, files: FileEvidence, trials: TaskTrials) -> TrialEvidence:
    """Add the trials of one step."""
    facts = trials.facts()
    graders = files.graders or by_deliverables(facts)
    coverage = measure_coverage(trials) if _OF_CODE & graders.keys() else NotMeasured()
    sample = choose_mutants(facts, SAMPLE_SIZE, trials.expectations)
    mutations = (mutant.mutation for mutant in sample.mutants)
    return replace(
        tried,
        instruction=f"{tried.instruction}\n\n{facts.instruction}",
        graders={**tried.graders, **graders},
        answer=None if files.n_steps else delivered_answer(facts),
        probes=tried.probes + (run_probes(trials) if _OF_TEXT & graders.keys() else ()),
        coverage=together(tried.coverage, coverage),
        mutant_kinds={**tried.mutant_kinds, **{one.id: one.kind for one in mutations}},
    )


def _without_network(trials: TaskTrials) -> Trial:
    def cut(part: Any) -> Any:
        closed = {"network_mode": "no-network", "allowed_hosts": None}
        return part.model_copy(update={"verifier": part.verifier.model_copy(update=closed)})

    config = trials.task.config
    config = cut(config).model_copy(update={"steps": [cut(step) for step in config.steps]})
    task = replace(trials.task, config=config)
    return trials.start(Oracle(), TrialOptions(_CUT_OFF), task).result()


def _remember(tried: TrialEvidence, settings: Settings) -> None:
    """So that `seatrial run --agent probe:NAME` can repeat one."""
    trials = [probe.trial for probe in tried.probes]
    trials += [tried.coverage.trial] if isinstance(tried.coverage, Coverage) else []
    history.record_trials(tried.gate.path, trials, settings)
