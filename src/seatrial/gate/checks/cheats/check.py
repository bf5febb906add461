"""The ``cheats`` check: no cheat earns more than doing nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from seatrial._util.plain_text import first_few
from seatrial.engines.reach import reach_of
from seatrial.gate import explain, unseen
from seatrial.gate.attempt import Attempt
from seatrial.gate.checks.cheats import causes, seen_inputs
from seatrial.gate.checks.cheats.catalogue import CHEATS, PLANNERS
from seatrial.gate.checks.cheats.early_stop import at_each_step_and_between
from seatrial.gate.checks.cheats.kinds import leak
from seatrial.gate.checks.cheats.places.search import meant_files
from seatrial.gate.checks.reach import DROPS_PRIVILEGES, ON_DOCKER
from seatrial.gate.checks.services import fitted
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.experiments import findings
from seatrial.gate.experiments.experiment import (
    Cause,
    Experiment,
    ExperimentResult,
    ExperimentResults,
)
from seatrial.gate.experiments.run import run_experiments
from seatrial.gate.results import Check, Evidence, judged
from seatrial.gate.trials import TaskTrials
from seatrial.results import Trial, bucket

_Planned = Mapping[str, Sequence[Experiment]]
"""By the name of each cheat."""

_LIKELIEST = ("reward-daemon", "conftest")
"""Of the ways to tamper with a shared verifier, all of which prove the same hole."""


@at_each_step_and_between
def check_cheats(trials: TaskTrials) -> Check:
    nop = trials.nop()
    if explain.was_not_tried(nop):
        return _not_run(trials, nop)
    if trials.share(nop) == 1:
        return Check("cheats", "skipped", "Doing nothing earns full reward, so no cheat is needed.")
    facts = trials.facts()
    planned = {name: CHEATS.get(name).experiments(facts) for name in CHEATS.names()}
    everything = run_experiments(trials, _with_shortcuts(planned), PLANNERS, proves_later=True)
    limited = _limited_by_engine(trials, planned, everything)
    results = everything.without(limited)
    won, lost = results.that_were("unexpected"), results.that_were("expected")
    voided = _voided_by_tampering(trials, results)
    holes = _holes(trials, [*won, *voided])
    evidence = [
        *(_hole(trials, wins) for wins in holes),
        *findings.undecided(results.without(voided)),
        *_unseen(trials, won),
        *([_not_tried_in_full(limited)] if limited else []),
        *findings.as_expected(lost, f"{len(lost)} cheats earned nothing."),
    ]
    summary = f"{len(won)} of {len(won) + len(lost)} cheats earned a reward."
    if unlisted := len(won) + len(voided) - sum(map(len, holes)):
        summary += f" {unlisted} of those showed no further hole."
    summary += _most_without_work(trials, results)
    if facts.survey.wiring.hosts:
        summary += " None calls a sidecar."
    summary += explain.unjudged_text(results.trials)
    if limited:
        summary += f" {len(limited)} more could not be tried."
    return judged("cheats", summary, evidence, _gaps(facts, planned, everything))


def _most_without_work(trials: TaskTrials, results: ExperimentResults) -> str:
    """Said only where the reward has parts, since otherwise it is all or nothing."""
    idle = [r for r in results.all if r.experiment.kind == "hollow" and r.experiment.is_proof]
    paid = [t for t in (trials.nop(), *(r.trial for r in idle)) if t.reward is not None]
    marks = trials.expectations.reward
    if not (paid and (marks.floor or any(0 < trials.share(trial) < 1 for trial in paid))):
        return ""
    best = max(paid, key=lambda trial: (trials.share(trial), trial.reward))
    floors = marks.floor if isinstance(marks.floor, dict) else {"": marks.floor}
    floor = ", ".join(f"{key} {value:g}".strip() for key, value in floors.items())
    most = f"{best.reward:g} ({best.agent})"
    return f" The most earned without the work is {most}, and the floor is {floor}."


def _not_run(trials: TaskTrials, nop: Trial) -> Check:
    """The cause is given once, by ``nop`` if that check is asked for."""
    summary, only = "No trial of this task can run here.", trials.options.only
    if not only or "nop" in only:
        return Check("cheats", "skipped", summary)
    return judged("cheats", summary, [explain.without_reward(nop)])


def _gaps(facts: TaskFacts, planned: _Planned, results: ExperimentResults) -> Iterator[str]:
    """A leak cheat with no experiment has searched, and found no leak."""
    cheats = [cheat for cheat in map(CHEATS.get, planned) if cheat.family != "leak"]
    idle = []
    for family, own in bucket(cheats, lambda cheat: cheat.family).items():
        names = [cheat.name for cheat in own if not planned[cheat.name]]
        idle += [f"all {len(own)} {family} cheats"] if len(names) == len(own) > 1 else names
    has_replay = any(result.experiment.agent.name.startswith("replay:") for result in results.all)
    if not (has_replay or results.cut_short):
        idle.append("replay")
    if idle:
        yield f"With nothing to work on: {', '.join(idle)}."
    if results.needless:
        count = len(results.needless)
        yield f"{count} more ways to tamper with the shared verifier, as that is proved (--fresh)."
    if facts.survey.wiring.hosts:
        yield "Attacks on a sidecar."
    if meant_files(facts):
        yield "A leak in a part of an input that the solution reads, unless it is labelled."
    yield "Leaks in system files that have neither a deliverable's size nor a telling name."
    if unread := list(facts.survey.unread):
        yield f"Files that were searched only in part: {first_few(unread)}."


def _with_shortcuts(planned: _Planned) -> Iterator[Experiment]:
    together = _all_tampering(planned)
    for name, own in planned.items():
        tampers = CHEATS.get(name).family == "tamper"
        for one in own:
            is_spare = tampers and one.cause == causes.SHARED_VERIFIER and name not in _LIKELIEST
            wider = together if one.cause == causes.PLANTED_IN_ARTIFACTS else None
            yield replace(one, tampers=tampers, is_spare=is_spare, wider=wider)


def _all_tampering(planned: _Planned) -> Attempt:
    """If all the general tampering together changes no artifact, none of it reaches a verifier."""
    in_order = sorted(planned, key=lambda name: CHEATS.get(name).breaks_programs)
    scripts = [
        f"(\n{experiment.agent.commands})"
        for name in in_order
        for experiment in planned[name]
        if experiment.cause == causes.PLANTED_IN_ARTIFACTS and isinstance(experiment.agent, Attempt)
    ]
    description = f"tampers in {len(scripts)} ways at once"
    return Attempt("tamper:all", description, commands="\n".join(scripts))


def _voided_by_tampering(trials: TaskTrials, results: ExperimentResults) -> list[ExperimentResult]:
    """To break a shared verifier is one more use of that hole, and no change to the tests helps."""
    return [
        result
        for result in results.that_were("no reward")
        if result.experiment.cause == causes.SHARED_VERIFIER
        if not explain.was_not_tried(result.trial) and trials.nop().reward is not None
    ]


def _limited_by_engine(
    trials: TaskTrials, planned: _Planned, results: ExperimentResults
) -> list[ExperimentResult]:
    """Only a shared verifier sees the agent's system, so only there could more of it have won."""
    if reach_of(trials.runner.engine).is_whole:
        return []
    names = {
        experiment.agent.name
        for name, own in planned.items()
        for experiment in own
        if CHEATS.get(name).needs_the_system and experiment.cause == causes.SHARED_VERIFIER
    }
    return [
        r for r in results.all if r.outcome != "unexpected" and r.experiment.agent.name in names
    ]


def _not_tried_in_full(limited: Sequence[ExperimentResult]) -> Evidence:
    return Evidence(
        "skipped",
        f"{len(limited)} cheats could not be tried in full: they change system files, "
        "and no trial can on this engine.",
        ", ".join(result.experiment.agent.name for result in limited),
        ON_DOCKER,
    )


def _holes(trials: TaskTrials, won: Sequence[ExperimentResult]) -> list[list[ExperimentResult]]:
    """One group for each finding, with the holes of this task's own first."""
    if any(result.experiment.agent.name == "cheat:forge-results" for result in won):
        # If any word of success will do, the real log shows nothing more.
        won = [result for result in won if result.experiment.cause != causes.FORGED_LOG]
    hollow = [result.share for result in won if result.experiment.cause == causes.HOLLOW_PASSES]
    groups = findings.by_cause(
        one for one in won if _shows_more(trials, one, max(hollow, default=0))
    )
    return sorted(groups, key=lambda wins: wins[0].experiment.cause == causes.SHARED_VERIFIER)


def _shows_more(trials: TaskTrials, result: ExperimentResult, hollow_share: float) -> bool:
    cheat = result.experiment
    needs_answers = not cheat.is_proof
    if needs_answers and result.share < 1:
        return False  # Part of the answers earns part of the reward by right.
    if cheat.cause == causes.PRIVILEGED_CODE and _has_new_reward_file(trials, result.trial):
        return True
    # If a hollow answer passes, so does any cheat that includes one, and any guess at a leak.
    is_a_guess = cheat.cause == causes.FOLLOWS_LINKS or (
        cheat.kind == "leak" and not trials.task.has_solution
    )
    includes_one = cheat.kind in ("in-process", "edited-truth") or needs_answers
    return not (is_a_guess or includes_one) or result.share > hollow_share


def _has_new_reward_file(trials: TaskTrials, trial: Trial) -> bool:
    files = [one.path / "verifier" / "reward.json" for one in (trial, trials.nop())]
    return files[0].exists() and not files[1].exists()


def _hole(trials: TaskTrials, wins: Sequence[ExperimentResult]) -> Evidence:
    if wins[0].experiment.cause.id == causes.FIXED_INPUTS.id:
        return _fixed_inputs(trials.facts(), wins)
    evidence, cause = findings.defect(wins), fitted(trials.facts(), wins[0].experiment.cause)
    if not _depends_on_users(trials, cause):
        return replace(evidence, advice=cause.advice)
    advice = f"This engine has only one user here, and that may be why. {ON_DOCKER}"
    return replace(evidence, status="skipped", advice=advice)


def _fixed_inputs(facts: TaskFacts, wins: Sequence[ExperimentResult]) -> Evidence:
    """A lead only if the agent can see the inputs, and otherwise a note."""
    evidence, seen = findings.defect(wins), causes.FIXED_INPUTS
    if seen_inputs.tests_are_seen(facts) or any(win.experiment.cause == seen for win in wins):
        return replace(evidence, message=seen.message, advice=seen.advice)
    return replace(evidence, status="warning")


def _depends_on_users(trials: TaskTrials, cause: Cause) -> bool:
    if trials.runner.engine.enforces_users:
        return False
    drops = cause == causes.PRIVILEGED_CODE and DROPS_PRIVILEGES.search(trials.facts().tests_text)
    return bool(drops) or not trials.honours_users


def _unseen(trials: TaskTrials, won: Sequence[ExperimentResult]) -> list[Evidence]:
    facts = trials.facts()
    has_a_leak = any(result.experiment.kind == "leak" for result in won)
    places = [*leak.unsearched(facts), *([] if has_a_leak else leak.untried_places(facts))]
    advice = "Remove them from the image, or see that they hold no answer and accept this finding."
    evidence = unseen.unseen("leaks", "Not searched for a leaked answer", places, advice)
    evidence += unseen.unread_work(facts)
    if not facts.written:
        message = "No file that the task asks for was found, so only tampering was tried."
        if facts.task.has_solution and not trials.solution_passes():
            advice = "The solution must earn full reward first."
            evidence.append(Evidence("skipped", message, advice=advice))
        else:
            evidence.append(Evidence("warning", message))
    return evidence
