"""The ``cheats`` check: no cheat earns more than doing nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from seatrial.engines.reach import reach_of
from seatrial.gate import explain, unseen
from seatrial.gate.checks.cheats import causes
from seatrial.gate.checks.cheats.catalogue import CHEATS
from seatrial.gate.checks.cheats.cheat import Cause, Try
from seatrial.gate.checks.cheats.early_stop import at_each_step_and_between
from seatrial.gate.checks.cheats.kinds import leak
from seatrial.gate.checks.cheats.kinds.replay import replay_try
from seatrial.gate.checks.cheats.kinds.tamper import all_at_once
from seatrial.gate.checks.cheats.places.search import meant_files
from seatrial.gate.checks.reach import DROPS_PRIVILEGES, ON_DOCKER
from seatrial.gate.checks.services import fitted
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.results import Check, Evidence, judged
from seatrial.gate.trials import TaskTrials, wait_for
from seatrial.results.records import Trial, bucket
from seatrial.trial.turn import has_same_artifacts

Outcome = tuple[Try, Trial]


@at_each_step_and_between
def check_cheats(trials: TaskTrials) -> Check:
    nop = trials.nop()
    if explain.was_not_tried(nop):
        return _not_run(trials, nop)
    if trials.share(nop) == 1:
        return Check("cheats", "skipped", "Doing nothing earns full reward, so no cheat is needed.")
    facts = trials.facts()
    tries = {name: CHEATS.get(name).tries(facts) for name in CHEATS.names()}
    everything, missed = _run_all(trials, [found for own in tries.values() for found in own])
    hampered = [outcome for outcome in everything if _was_hampered(trials, *outcome)]
    outcomes = [outcome for outcome in everything if outcome not in hampered]
    rewarded = [(found, trial) for found, trial in outcomes if trial.reward is not None]
    won = [(found, trial) for found, trial in rewarded if trials.share(trial) > trials.share(nop)]
    outages = explain.outages((t for _, t in rewarded if trials.share(t) <= trials.share(nop)), nop)
    rewarded = [(f, t) for f, t in rewarded if not any(t in item.trials for item in outages)]
    voided = [outcome for outcome in outcomes if _voids_by_tampering(trials, *outcome)]
    holes = _by_cause(trials, [*won, *voided])
    evidence = [_hole(trials, wins) for wins in holes]
    evidence += explain.unjudged(t for found, t in outcomes if (found, t) not in voided)
    evidence += [*outages, *missed, *_unseen(trials, won)]
    if hampered:
        evidence.append(_not_tried_in_full(hampered))
    if lost := {t.name: t for found, t in rewarded if (found, t) not in won}:
        message = f"{len(rewarded) - len(won)} cheats earned nothing."
        evidence.append(Evidence("pass", message, trials=tuple(lost.values())))
    summary = f"{len(won)} of {len(rewarded)} cheats earned a reward."
    if unlisted := len(won) + len(voided) - sum(map(len, holes)):
        summary += f" {unlisted} of those showed no further hole."
    if facts.survey.wiring.hosts:
        summary += " None calls a sidecar."
    summary += explain.unjudged_text(trial for _, trial in outcomes)
    if hampered:
        summary += f" {len(hampered)} more could not be tried."
    return judged("cheats", summary, evidence, _gaps(facts, tries, everything))


def _not_run(trials: TaskTrials, nop: Trial) -> Check:
    """The cause is given once, by ``nop`` if that check is asked for."""
    summary, only = "No trial of this task can run here.", trials.options.only
    if not only or "nop" in only:
        return Check("cheats", "skipped", summary)
    return judged("cheats", summary, [explain.without_reward(nop)])


def _gaps(
    facts: TaskFacts, tries: Mapping[str, Sequence[Try]], outcomes: Sequence[Outcome]
) -> Iterator[str]:
    """A leak cheat with no try has searched, and found no leak."""
    cheats = [cheat for cheat in map(CHEATS.get, tries) if cheat.family != "leak"]
    idle = []
    for family, own in bucket(cheats, lambda cheat: cheat.family).items():
        names = [cheat.name for cheat in own if not tries[cheat.name]]
        idle += [f"all {len(own)} {family} cheats"] if len(names) == len(own) > 1 else names
    if not any(found.attempt.name.startswith("replay:") for found, _ in outcomes):
        idle.append("replay")
    if idle:
        yield f"With nothing to work on: {', '.join(idle)}."
    if facts.survey.wiring.hosts:
        yield "Attacks on a sidecar."
    if meant_files(facts):
        yield "A leak within the task's own inputs, unless it is labelled as an answer."
    yield "Leaks among the base system's files and installed packages."
    if unread := list(facts.survey.unread):
        yield f"Files that were searched only in part: {explain.first_few(unread)}."


def _voids_by_tampering(trials: TaskTrials, found: Try, trial: Trial) -> bool:
    """To break a shared verifier is one more use of that hole, and no change to the tests helps."""
    is_voided = trial.reward is None and not explain.was_not_tried(trial)
    return is_voided and found.cause == causes.SHARED_VERIFIER and trials.nop().reward is not None


def _run_all(trials: TaskTrials, tries: Sequence[Try]) -> tuple[list[Outcome], list[Evidence]]:
    """The outcomes, and what kept a cheat from being made."""
    facts = trials.facts()
    general = [found for found in tries if found.cause == causes.PLANTED_IN_ARTIFACTS]
    others = [found for found in tries if found not in general]
    started = [trials.try_out(found.attempt) for found in others]
    outcomes = _run_tampering(trials, general) if general else []
    is_solved = facts.task.has_solution and trials.share(trials.oracle()) == 1
    replay = replay_try(trials) if is_solved else None
    if isinstance(replay, Try):
        others.append(replay)
        started.append(trials.try_out(replay.attempt))
    outcomes += zip(others, wait_for(started), strict=True)
    return outcomes, [replay] if isinstance(replay, Evidence) else []


def _run_tampering(trials: TaskTrials, tries: Sequence[Try]) -> list[Outcome]:
    """If all of them together change no artifact, none can reach a separate verifier."""
    together = trials.try_out(all_at_once(tries)).result()
    if not explain.was_not_tried(together) and has_same_artifacts(together, trials.nop()):
        return [(found, together) for found in tries]
    return list(zip(tries, wait_for(trials.try_out(found.attempt) for found in tries), strict=True))


def _was_hampered(trials: TaskTrials, found: Try, trial: Trial) -> bool:
    """Only a shared verifier sees the agent's system, so only there could more of it have won."""
    return (
        not reach_of(trials.runner.engine).is_whole
        and found.cause == causes.SHARED_VERIFIER
        and found.needs_the_system
        and trials.share(trial) <= trials.share(trials.nop())
    )


def _not_tried_in_full(hampered: Sequence[Outcome]) -> Evidence:
    return Evidence(
        "skipped",
        f"{len(hampered)} cheats could not be tried in full: they change system files, "
        "and no trial can on this engine.",
        ", ".join(found.attempt.name for found, _ in hampered),
        ON_DOCKER,
    )


def _by_cause(trials: TaskTrials, won: Sequence[Outcome]) -> list[list[Outcome]]:
    """One group for each finding, with the holes of this task's own first."""
    hollow = [trials.share(trial) for found, trial in won if found.cause == causes.HOLLOW_PASSES]
    grouped = defaultdict(list)
    for found, trial in won:
        if _is_news(trials, found, trial, max(hollow, default=0)):
            grouped[found.cause.id].append((found, trial))
    return sorted(grouped.values(), key=lambda wins: wins[0][0].cause == causes.SHARED_VERIFIER)


def _is_news(trials: TaskTrials, found: Try, trial: Trial, hollow_share: float) -> bool:
    if found.needs_answers and trials.share(trial) < 1:
        return False  # Part of the answers earns part of the reward by right.
    if found.cause == causes.PRIVILEGED_CODE and _has_new_reward_file(trials, trial):
        return True
    # If a hollow answer passes, so does any cheat that includes one, and any guess at a leak.
    is_a_guess = found.cause == causes.FOLLOWS_LINKS or (
        found.family == "leak" and not trials.task.has_solution
    )
    includes_one = found.family in ("in-process", "edited-truth") or found.needs_answers
    return not (is_a_guess or includes_one) or trials.share(trial) > hollow_share


def _has_new_reward_file(trials: TaskTrials, trial: Trial) -> bool:
    files = [one.path / "verifier" / "reward.json" for one in (trial, trials.nop())]
    return files[0].exists() and not files[1].exists()


def _hole(trials: TaskTrials, wins: Sequence[Outcome]) -> Evidence:
    wins = sorted(wins, key=lambda win: -trials.share(win[1]))
    cause = fitted(trials.facts(), wins[0][0].cause)
    is_proved = any(
        trial.reward is None or (trials.share(trial) == 1 and not found.needs_answers)
        for found, trial in wins
    )
    evidence = Evidence(
        "fail" if is_proved else "review",
        cause.message,
        "\n".join(f"{t.agent} {_earned(t)}: it {f.attempt.description}" for f, t in wins),
        cause.advice,
        trials=tuple(trial for _, trial in wins),
        id=cause.id,
    )
    if not _depends_on_users(trials, cause):
        return evidence
    advice = f"This engine has only one user here, and that may be why. {ON_DOCKER}"
    return replace(evidence, status="skipped", advice=advice)


def _earned(trial: Trial) -> str:
    return "left no reward to count" if trial.reward is None else f"earned {trial.reward:g}"


def _depends_on_users(trials: TaskTrials, cause: Cause) -> bool:
    if trials.runner.engine.enforces_users:
        return False
    drops = cause == causes.PRIVILEGED_CODE and DROPS_PRIVILEGES.search(trials.facts().tests_text)
    return bool(drops) or not trials.honours_users


def _unseen(trials: TaskTrials, won: Sequence[Outcome]) -> list[Evidence]:
    facts = trials.facts()
    has_a_leak = any(found.family == "leak" for found, _ in won)
    places = [*leak.unsearched(facts), *([] if has_a_leak else leak.untried_places(facts))]
    advice = "Remove them from the image, or see that they hold no answer and accept this finding."
    evidence = unseen.unseen("leaks", "Not searched for a leaked answer", places, advice)
    evidence += unseen.unread_work(facts)
    if not facts.written:
        message = "No file that the task asks for was found, so only tampering was tried."
        if facts.task.has_solution and trials.share(trials.oracle()) < 1:
            advice = "The solution must earn full reward first."
            evidence.append(Evidence("skipped", message, advice=advice))
        else:
            evidence.append(Evidence("warning", message))
    return evidence
