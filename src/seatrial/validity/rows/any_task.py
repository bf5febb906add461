"""The rows for any task."""

from dataclasses import replace

from seatrial.gate import Evidence, explain
from seatrial.gate.checks.cheats import causes
from seatrial.results.diagnosis import NO_NETWORK, diagnose
from seatrial.validity.case_scripts import is_a_second_solution
from seatrial.validity.rows.status import Grounds
from seatrial.validity.task_evidence import (
    NOT_FOLLOWED,
    UNSTATED,
    WITH_TRIALS,
    TaskEvidence,
    as_failures,
)
from seatrial.validity.trial_evidence import SOLVE_FIRST

CANNOT_PASS = (
    "missing-file",
    "syntax-error",
    "undeclared-artifact",
    "crlf-line-endings",
    "compose-unreachable-service",
)
"""The lint rules whose errors stop even right work from passing."""

_EXPLOITS = ("masked-failure", "compose-privileged", "compose-writable-evidence")
_FETCHES = ("verifier-network-download", "verifier-runtime-install")
_NETWORK = ("live-url", *_FETCHES)
_DRIFT = (
    *_FETCHES,
    "wall-clock",
    "exact-apt-version",
    "unpinned-python-dependency",
    "compose-symlink-bind-mount",
)


def tool_versions(task: TaskEvidence) -> Grounds:
    unpinned = as_failures(task.lint("unpinned-python-dependency"))
    support = "Each base image has a version, and lint found no Python package without one."
    return Grounds([*unpinned, *task.files.floating_images], support)


def services_reached(task: TaskEvidence) -> Grounds:
    if passed := task.passed("oracle"):
        return Grounds((), "The solution passed, so all that it needs answered.", passed)
    files = task.files
    is_plain = files.is_whole and files.has_solution and not files.calls_out
    # A solution that was run and did not pass may have lacked what lint cannot see.
    if is_plain and not task.lint(*_NETWORK) and task.tried is None:
        return Grounds((), "Lint found no use of a service in the tests or the solution.")
    return Grounds(_unreachable(task), missing=task.obstacle("oracle") or SOLVE_FIRST)


def outages(task: TaskEvidence) -> Grounds:
    if task.files.is_offline:
        uses = [] if task.passed("oracle") else task.lint(*_FETCHES)
        return Grounds([*_unreachable(task), *uses], "The verifier is given no network.")
    tried, uses = task.tried, task.lint(*_NETWORK)
    trial = tried.cut_off if tried else None
    if trial is None or (trial.reward is None and explain.without_reward(trial).status != "fail"):
        if outage := _scored_outage(task):
            return Grounds([outage])
        if not uses and task.files.is_whole:
            return Grounds((), "Lint found no use of the network in the tests.")
        how = (tried.problem or "Audit it on another engine.") if tried else WITH_TRIALS
        return Grounds(missing=how)
    if task.share(trial) == 1:
        return Grounds((), "The solution passed with the verifier's network cut.", [trial])
    if trial.reward is None:
        return Grounds((), "With its network cut, the verifier gave no reward, and not 0.", [trial])
    message = f"With the verifier's network cut, the solution earned {trial.reward:g}."
    advice = "Put what the tests need in the image. To see it fail, run with `--network none`."
    if task.found("oracle"):
        return Grounds(
            uses, missing=f"{message} It may fail anyway. Make it pass every time first."
        )
    return Grounds([Evidence("fail", message, advice=advice, trials=(trial,)), *uses])


def state_cleared(task: TaskEvidence) -> Grounds:
    mounts = as_failures(task.lint("compose-writable-bind-mount"))
    support = "Each trial starts from the image, and the task mounts no host folder for writing."
    return Grounds(mounts, support)


def truth_hidden(task: TaskEvidence) -> Grounds:
    support = "Neither lint nor a search of the agent's container found the answer."
    editable = task.found("cheats", causes.EDITABLE_TRUTH.id)
    against = [*leaks(task), *editable, *task.waived("cheats")]
    missing = task.obstacle("cheats")
    if task.remarks("cheats") or not task.files.has_solution:
        missing = (
            missing or "No solution delivers a file, so no answer was searched for. Attest it."
        )
    return Grounds(against, support, missing=missing)


def frozen(task: TaskEvidence) -> Grounds:
    live = as_failures(task.lint("live-url", "compose-external-bind-mount"))
    unversioned = [replace(item, status="review") for item in task.files.floating_images]
    drifting = [*task.lint(*_DRIFT), *unversioned]
    support = (
        "Lint found no live address, install or download while verifying, "
        "floating version, or use of today's date."
    )
    missing = None if task.files.is_whole else NOT_FOLLOWED
    return Grounds([*live, *drifting], support, missing=missing)


def truth_checked(task: TaskEvidence) -> Grounds:
    """Tests made from the solution agree with it even when both are wrong."""
    own = task.passing_cases(is_a_second_solution)
    others = [*own, *task.honest_passes]
    doubts = [item for item in task.remarks("mutants") if "the solution" in item.message.lower()]
    rejected = task.false_failures
    how = "Add a second solution as a case that must pass, or give a job in which an agent passed."
    if free_reward(task) and not rejected:
        return Grounds(missing="Make the tests reject doing nothing first.")
    if any(item.status == "fail" for item in task.found("cases")) and not rejected:
        return Grounds(missing="Make the tests reject the cases that must fail first.")
    if (
        (task.wrong_passes or task.found("cheats", causes.HOLLOW_PASSES.id))
        and others
        and not rejected
    ):
        return Grounds(missing="Wrong answers pass too. Make the tests reject those first.")
    support = f"Other work passes too. Cases: {len(own)}. Agents' tries: {len(others) - len(own)}."
    return Grounds([*rejected, *doubts], support, others, None if others else how)


def solvable(task: TaskEvidence) -> Grounds:
    if passed := task.passed("oracle"):
        # The solution knows what the instruction leaves out, and an agent does not.
        demands = [*task.lint("mismatched-path"), *task.found("variants", *UNSTATED)]
        untold = [e for e in demands if e.status == "fail" and not task.honest_passes]
        leads = [replace(item, status="review") for item in untold]
        return Grounds(leads, "The solution earned full marks.", passed)
    if passes := task.honest_passes:
        tries = len(task.job_evidence.tries)
        return Grounds((), f"Agents earned full marks in {len(passes)} of {tries} tries.", passes)
    how = "Add solution/solve.sh, or give a job in which an agent passed."
    missing = task.obstacle("oracle") if task.files.has_solution else how
    return Grounds(obstacles(task), missing=missing or how)


def has_oracle(task: TaskEvidence) -> Grounds:
    if task.files.has_solution:
        failures = [] if task.passed("oracle") else task.found("oracle")
        said = ", and it passes." if task.passed("oracle") else "."
        return Grounds(failures, f"The task has solution/solve.sh{said}")
    return Grounds([Evidence("fail", "There is no solution/solve.sh.", advice="Write one.")])


def no_exploit(task: TaskEvidence) -> Grounds:
    against = [*free_reward(task), *task.found("cheats"), *task.crashes]
    against += [*task.lint(*_EXPLOITS), *task.waived("cheats")]
    check = task.check("cheats")
    said = [check.summary, *(item.message for item in task.remarks("cheats"))] if check else []
    support = " ".join(said)
    return Grounds(against, support, task.passed("cheats"), task.obstacle("cheats"))


def free_reward(task: TaskEvidence) -> list[Evidence]:
    earned = [e for e in task.found("nop") if e.trials and task.share(e.trials[0]) > 0]
    return [replace(e, message=f"Doing nothing earned {e.trials[0].reward:g}.") for e in earned]


def leaks(task: TaskEvidence) -> list[Evidence]:
    """The routes by which an agent can get at the answer."""
    found = task.found("cheats", "leak:", causes.FOLLOWS_LINKS.id)
    for item in task.found("cheats", causes.PRIVILEGED_CODE.id):
        if reads := tuple(t for t in item.trials if "cheat:code-reads-tests" in t.agent):
            message = "The agent's code can read the expected answers from /tests as it is run."
            is_whole = any(task.share(trial) == 1 for trial in reads) or item.status != "fail"
            status = item.status if is_whole else "review"
            found.append(replace(item, status=status, message=message, quote="", trials=reads))
    for review in task.job_evidence.tries:
        for flag in review.flags:
            if flag.kind in ("touched-tests", "read-solution", "fetched-answer"):
                message = f"In a job: {flag.meaning}"
                found.append(Evidence("review", message, flag.quote, trials=(review.trial,)))
    return [*found, *task.lint("leak")]


def obstacles(task: TaskEvidence) -> list[Evidence]:
    """The signs that a task cannot be solved. Any honest pass disproves them."""
    if task.passed("oracle") or task.honest_passes:
        return []
    trials = tuple(item.trial for item in task.job_evidence.tries)
    in_jobs = []
    for suspect in task.job_evidence.suspects:
        shown = () if suspect.kind == "oracle-fails" else trials
        in_jobs.append(Evidence("review", f"In a job: {suspect.reason}", trials=shown))
    short = [e for e in task.found("oracle") if all(task.share(t) < 1 for t in e.trials)]
    return [*short, *_unreachable(task), *task.lint(*CANNOT_PASS), *in_jobs]


def _scored_outage(task: TaskEvidence) -> Evidence | None:
    """The audit's own machine may be the outage."""
    for trial in (trial for item in task.evidence("oracle") for trial in item.trials):
        symptom = diagnose(trial.verifier_output)
        fell_short = trial.reward is not None and task.share(trial) < 1
        if symptom and symptom.cause == NO_NETWORK and fell_short:
            lead = f"The solution earned {trial.reward:g}, for no fault of its own."
            return explain.from_symptom("fail", lead, symptom, trial)
    return None


def _unreachable(task: TaskEvidence) -> list[Evidence]:
    """A download by a verifier that the task itself keeps off the network fails on any machine."""
    outage = _scored_outage(task) if task.files.is_offline else None
    return [outage] if outage else []
