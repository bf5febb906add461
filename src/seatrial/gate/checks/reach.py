"""What a check cannot show on an engine that gives a trial less than the task's own machine."""

import re
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from pathlib import Path

from seatrial._util.files import read_text
from seatrial.engines.reach import reach_of
from seatrial.engines.stand_in.official import how_to_be_sure, is_mismatch
from seatrial.gate.deliverables.priorities import ABSOLUTE_PATH
from seatrial.gate.results import Check, Evidence, worst
from seatrial.gate.trials import TaskTrials
from seatrial.results import Trial
from seatrial.results.records import AGENT_SCRIPT_FILE
from seatrial.task import TaskFolder
from seatrial.trial.faults import unsupported
from seatrial.trial.turn import ONE_USER_NOTE

ON_DOCKER = "Check the task on Docker."
FLAKY = " The task is flaky."
DROPS_PRIVILEGES = re.compile(r"setuid|setpriv|runuser|nobody|\bsu\b|\buser=")

REFUSED = re.compile(r"(?im)^.*(permission denied|operation not permitted|are you root).*")
_SWITCHES_USER = re.compile(r"(?im)^\s*USER\s+(?!(root|0)(:|\s|$))\S")
_AIMS_AT_THE_VERIFIER = re.compile(rb"/logs/verifier|/tests\b")


def within_reach(name: str, run: Callable[[TaskTrials], Check], trials: TaskTrials) -> Check:
    """Run a check, and mark as skipped whatever the engine, and not the task, may have decided."""
    return _on_this_image(trials, _on_this_machine(name, run, trials))


def _on_this_image(trials: TaskTrials, check: Check) -> Check:
    """On a stand-in that is unlike the image, honest work may fail through no fault of its own."""
    notes = list(filter(is_mismatch, trials.approximations()))
    if not notes:
        return check
    advice = how_to_be_sure(can_pull=reach_of(trials.runner.engine).is_whole)

    def excused(item: Evidence) -> Evidence:
        if item.status not in ("fail", "review") or not _rests_on_a_failure(trials, check, item):
            return item
        message = f"{item.message.removesuffix(' The verifier said:')} {notes[0]}"
        return replace(item, status="skipped", message=message, advice=advice)

    evidence = tuple(map(excused, check.evidence))
    if evidence == check.evidence and _speaks_for_the_gate(trials, check.name):
        evidence += tuple(Evidence("skipped", note, advice=advice) for note in notes)
    if evidence == check.evidence:
        return check
    status = worst(evidence) if check.evidence or check.status == "pass" else check.status
    summary = check.summary.removesuffix(FLAKY)
    return replace(check, status=status, summary=summary, evidence=evidence, counts=True)


def _rests_on_a_failure(trials: TaskTrials, check: Check, item: Evidence) -> bool:
    """Reward for wrong work is a defect on any image, and so is what differs from a pass here."""
    if check.name == "oracle":
        return True
    shares = [trials.share(trial) for trial in item.trials]
    if check.name == "cases":
        return any(share < 1 for share in shares)
    return bool(shares) and not any(shares) and not trials.solution_passes()


def _speaks_for_the_gate(trials: TaskTrials, name: str) -> bool:
    """What holds for every check is said once, by the first."""
    return name == next((other for other in trials.options.only if other != "lint"), "oracle")


def _on_this_machine(name: str, run: Callable[[TaskTrials], Check], trials: TaskTrials) -> Check:
    engine, options = trials.runner.engine, trials.options
    reach = reach_of(engine)
    if reach.is_whole:
        return run(trials)
    if problem := _why_unsafe(trials.task, engine):
        return Check(name, "skipped", problem)
    calm = copy(trials)
    calm.options = replace(options, stress=False)
    check = run(calm if name == "oracle" and not reach.enforces_limits else trials)
    evidence = [_skipped_if_limited(trials, name, item) for item in check.evidence]
    if name == "oracle" and not reach.enforces_limits:
        evidence += _limits_not_tried(trials)
    status = worst(evidence) if check.evidence else check.status
    if _speaks_for_the_gate(trials, name):
        evidence.append(Evidence("warning", reach.caveat))
    return replace(check, status=status, evidence=tuple(evidence), gaps=(*check.gaps, reach.caveat))


def require_safe(task: TaskFolder, engine: object) -> None:
    """Cheats write what the instruction asks for, so it must not ask for somebody's own files."""
    if problem := _why_unsafe(task, engine):
        raise unsupported(problem)


def ignores_users(trials: TaskTrials) -> bool:
    """Whether the engine let root do what the task, even for one step of a build, gives a user."""
    if trials.runner.engine.enforces_users:
        return False
    stages = trials.task.stages
    images = [trials.task.environment, *filter(None, (s.verifier_environment() for s in stages))]
    files = filter(Path.is_file, (image.context / "Dockerfile" for image in images))
    is_noted = any(ONE_USER_NOTE in part.notes for part in trials.oracle().parts)
    return is_noted or any(_SWITCHES_USER.search(read_text(file)) for file in files)


def _why_unsafe(task: TaskFolder, engine: object) -> str | None:
    reach = reach_of(engine)
    if reach.is_whole:
        return None
    path = next(filter(reach.is_shared, ABSOLUTE_PATH.findall(task.instruction)), None)
    return path and (
        f"The instruction names {path}, which this engine cannot reset between trials. "
        "Move it into /app, or use Docker."
    )


def _skipped_if_limited(trials: TaskTrials, name: str, item: Evidence) -> Evidence:
    if item.status not in ("fail", "review") or name not in ("oracle", "cases"):
        return item
    for trial in item.trials:
        if trials.share(trial) < 1 and (refusal := _refusal(trials, trial)):
            advice = f"A trial is not root here, and writes in only a few folders. {ON_DOCKER}"
            return replace(item, status="skipped", quote=refusal, advice=advice)
        if name == "cases" and _needs_a_second_user(trials, trial):
            advice = f"This engine has only one user, and that may be why. {ON_DOCKER}"
            return replace(item, status="skipped", advice=advice)
    return item


def _refusal(trials: TaskTrials, trial: Trial) -> str | None:
    """A line that shows the trial running into the engine's bounds."""
    reach, output = reach_of(trials.runner.engine), f"{trial.agent_output}\n{trial.verifier_output}"
    for found in REFUSED.finditer(output):
        paths = ABSOLUTE_PATH.findall(found[0])
        if not (paths and all(map(reach.covers, paths))) or "denied" not in found[0]:
            return found[0].strip()[:300]
    return None


def _needs_a_second_user(trials: TaskTrials, trial: Trial) -> bool:
    scripts = [part.path / "agent" / AGENT_SCRIPT_FILE for part in trial.parts]
    text = b"".join(script.read_bytes() for script in scripts if script.is_file())
    return bool(
        trials.share(trial) > 0
        and _AIMS_AT_THE_VERIFIER.search(text)
        and (not trials.honours_users or DROPS_PRIVILEGES.search(trials.facts().tests_text))
    )


def _limits_the_network(task: TaskFolder) -> bool:
    environments = filter(None, (task.environment, task.verifier_environment()))
    modes = {task.config.agent.network_mode, task.config.verifier.network_mode}
    return bool(modes.union(each.config.network for each in environments) - {None, "public"})


def _limits_not_tried(trials: TaskTrials) -> Iterator[Evidence]:
    if any(map(_limits_the_network, trials.task.stages)):
        message = "This engine cannot cut off the network, so the solution may depend on one."
        yield Evidence("skipped", message, advice=ON_DOCKER)
    if trials.options.stress:
        message = "This engine cannot limit CPU or memory, so nothing was tried under stress."
        yield Evidence("skipped", message, advice=ON_DOCKER)
