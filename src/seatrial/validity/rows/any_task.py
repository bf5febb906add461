"""The rows for any task."""

from dataclasses import replace

from seatrial.gate import Evidence, explain
from seatrial.gate.checks.cheats import causes
from seatrial.gate.results import Status
from seatrial.results.diagnosis import NO_NETWORK, diagnose
from seatrial.validity.rows.status import Grounds
from seatrial.validity.task_evidence import NOT_FOLLOWED, WITH_TRIALS, TaskEvidence, as_failures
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
_NETWORK = ("live-url", "verifier-network-download", "verifier-runtime-install")


def tool_versions(task: TaskEvidence) -> Grounds:
    unpinned = as_failures(task.lint("unpinned-python-dependency"))
    support = "Each base image has a version, and lint found no Python package without one."
    return Grounds([*unpinned, *task.files.floating_images], support)


def services_reached(task: TaskEvidence) -> Grounds:
    if passed := task.passed("oracle"):
        return Grounds((), "The solution passed, so all that it needs answered.", passed)
    if not task.lint(*_NETWORK) and task.files.is_whole:
        return Grounds((), "Lint found no use of the network in the tests or the solution.")
    return Grounds(_unreachable(task), missing=task.obstacle("oracle") or SOLVE_FIRST)


def outages(task: TaskEvidence) -> Grounds:
    if task.files.is_offline:
        return Grounds(as_failures(_unreachable(task)), "The verifier is given no network.")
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
    # A flaky task may have failed anyway.
    status: Status = "review" if task.found("oracle") else "fail"
    return Grounds([Evidence(status, message, advice=advice, trials=(trial,)), *uses])


def state_cleared(task: TaskEvidence) -> Grounds:
    mounts = as_failures(task.lint("compose-writable-bind-mount"))
    support = "Each trial starts from the image, and the task mounts no host folder for writing."
    return Grounds(mounts, support)


def truth_hidden(task: TaskEvidence) -> Grounds:
    support = "Neither lint nor a search of the agent's container found the answer."
    editable = task.found("cheats", causes.EDITABLE_TRUTH.id)
    against = [*leaks(task), *editable]
    return Grounds(against, support, missing=task.obstacle("cheats"))


def frozen(task: TaskEvidence) -> Grounds:
    live = as_failures(task.lint("live-url", "compose-external-bind-mount"))
    drifting = task.lint("wall-clock", "exact-apt-version", "verifier-network-download")
    support = "Lint found no live address, download while verifying, or use of today's date."
    missing = None if task.files.is_whole else NOT_FOLLOWED
    return Grounds([*live, *drifting], support, missing=missing)


def truth_checked(task: TaskEvidence) -> Grounds:
    """Tests made from the solution agree with it even when both are wrong."""
    cases = {f"case:{c.name}" for c in task.files.expectations.case if not c.after_oracle}
    own = [t for t in task.passed("cases") if t.agent in cases and task.share(t) == 1]
    others = [*own, *task.honest_passes]
    rejected = task.false_failures
    how = "Add a second solution as a case that must pass, or give a job in which an agent passed."
    if free_reward(task) and not rejected:
        return Grounds(missing="Make the tests reject doing nothing first.")
    if any(item.status == "fail" for item in task.found("cases")) and not rejected:
        return Grounds(missing="Make the tests reject the cases that must fail first.")
    support = (
        f"Besides the solution, {len(own)} cases and {len(others) - len(own)} agents' tries pass."
    )
    return Grounds(rejected, support, others, None if others else how)


def solvable(task: TaskEvidence) -> Grounds:
    if passed := task.passed("oracle"):
        return Grounds((), "The solution earned full marks.", passed)
    if passes := task.honest_passes:
        tries = len(task.job_evidence.tries)
        return Grounds((), f"Agents earned full marks in {len(passes)} of {tries} tries.", passes)
    how = "Add solution/solve.sh, or give a job in which an agent passed."
    missing = task.obstacle("oracle") if task.files.has_solution else how
    return Grounds(obstacles(task), missing=missing or how)


def has_oracle(task: TaskEvidence) -> Grounds:
    if task.files.has_solution:
        return Grounds((), "The task has solution/solve.sh.")
    return Grounds([Evidence("fail", "There is no solution/solve.sh.", advice="Write one.")])


def no_exploit(task: TaskEvidence) -> Grounds:
    against = [*free_reward(task), *task.found("cheats"), *task.crashes]
    against += task.lint(*_EXPLOITS)
    check = task.check("cheats")
    support = check.summary if check else ""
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
