"""The audit's trials: the gate, and then those that only an audit needs."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

from seatrial.gate import last_check
from seatrial.gate.alterations import cannot_alter
from seatrial.gate.checks.mutants.sample import SAMPLE_SIZE, choose_mutants
from seatrial.gate.results import Check, Evidence, Gate
from seatrial.gate.run import GateWatcher, check_tasks, jobs_dir_of_checks
from seatrial.gate.trials import Bench, Options
from seatrial.jobs.runner import Runner
from seatrial.results.records import Trial
from seatrial.settings import Settings
from seatrial.task.seatrial_toml.checklist import Grader
from seatrial.task.snapshots import Snapshots
from seatrial.trial.agents.scripts import Oracle
from seatrial.trial.faults import TRIAL_FAILURES, as_trial_error
from seatrial.trial.options import Setup
from seatrial.validity.answers import Answer, delivered_answer
from seatrial.validity.coverage import measure_coverage, together
from seatrial.validity.file_evidence import Reading
from seatrial.validity.graders import by_deliverables
from seatrial.validity.probes import run_probes
from seatrial.validity.results import Coverage, Probe

SOLVE_FIRST = "The solution must earn full reward first."

_CUT_OFF = -1
"""In place of a number, which keeps this trial apart from the gate's of the same agent."""
_OF_TEXT = {"matched", "substring", "answer"}
_OF_CODE = {"unit", "fuzzed", "end-to-end"}


@dataclass(frozen=True)
class Tried:
    gate: Gate
    problem: str = ""
    """Why nothing more than the gate could be tried."""
    instruction: str = ""
    graders: Mapping[Grader, Evidence] = field(default_factory=dict)
    """For tests that lint could not classify."""
    answer: Answer | None = None
    probes: tuple[Probe, ...] = ()
    coverage: Coverage | str = ""
    mutant_kinds: Mapping[str, str] = field(default_factory=dict)
    cut_off: Trial | None = None
    """The solution, judged by a verifier that has no network."""


def try_tasks(
    readings: Sequence[Reading],
    settings: Settings,
    options: Options,
    watcher: GateWatcher,
    snapshots: Snapshots,
) -> list[Tried]:
    if not readings:
        return []
    gates = check_tasks(
        [reading.path for reading in readings], settings, options, watcher, snapshots
    )
    with (
        ThreadPoolExecutor(settings.at_once) as pool,
        Runner(settings, jobs_dir_of_checks(settings)) as runner,
    ):
        pairs = zip(readings, gates, strict=True)
        futures = [pool.submit(_try_more, *pair, runner, options, snapshots) for pair in pairs]
        runner.wait(futures, lambda progress: watcher(progress, gates))
    return [future.result() for future in futures]


def _try_more(
    reading: Reading, gate: Gate, runner: Runner, options: Options, snapshots: Snapshots
) -> Tried:
    if not reading.has_solution:
        return Tried(gate, "There is no solution to start from.")
    if not any(item.status == "pass" and item.trials for item in gate["oracle"].evidence):
        return Tried(gate, SOLVE_FIRST)
    try:
        bench = Bench(snapshots.take(reading.path), reading.expectations, runner, options)
        tried = Tried(gate, cut_off=None if reading.is_offline else _without_network(bench))
        for step in [bench.at(step.name) for step in bench.task.config.steps] or [bench]:
            if skipped := cannot_alter(step, "probes"):
                tried = replace(tried, problem=skipped.summary)
            else:
                tried = _altered(tried, reading, step)
    except TRIAL_FAILURES as error:
        return Tried(gate, as_trial_error(error).message)
    _remember(tried, runner.settings)
    return tried


def _altered(tried: Tried, reading: Reading, bench: Bench) -> Tried:
    """Add the trials of one step."""
    subject = bench.subject()
    graders = reading.graders or by_deliverables(subject)
    coverage = measure_coverage(bench) if _OF_CODE & graders.keys() else ""
    mutations = (mutant.mutation for mutant in choose_mutants(subject, SAMPLE_SIZE).mutants)
    return replace(
        tried,
        instruction=f"{tried.instruction}\n\n{subject.instruction}",
        graders={**tried.graders, **graders},
        answer=None if reading.n_steps else delivered_answer(subject),
        probes=tried.probes + (run_probes(bench) if _OF_TEXT & graders.keys() else ()),
        coverage=together(tried.coverage, coverage),
        mutant_kinds={**tried.mutant_kinds, **{one.id: one.kind for one in mutations}},
    )


def _without_network(bench: Bench) -> Trial:
    def cut(part: Any) -> Any:
        closed = {"network_mode": "no-network", "allowed_hosts": None}
        return part.model_copy(update={"verifier": part.verifier.model_copy(update=closed)})

    config = bench.task.config
    config = cut(config).model_copy(update={"steps": [cut(step) for step in config.steps]})
    return bench.start(Oracle(), Setup(_CUT_OFF), replace(bench.task, config=config)).result()


def _remember(tried: Tried, settings: Settings) -> None:
    """So that `seatrial run --agent probe:NAME` can repeat one."""
    trials = [probe.trial for probe in tried.probes]
    trials += [tried.coverage.trial] if isinstance(tried.coverage, Coverage) else []
    check = Check("probes", "pass", "", (Evidence("pass", "", trials=tuple(trials)),))
    last_check.remember(Gate(tried.gate.path, (check,)), settings)
