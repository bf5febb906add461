"""Words and marks that every view shares."""

import shlex
from collections import Counter
from datetime import UTC, datetime

from seatrial._util.files import short_path
from seatrial._util.plain_text import first_few
from seatrial.gate import Evidence, Gate
from seatrial.gate.repairs.result import Hardening
from seatrial.gate.strengthening.result import Rescoring, Strengthening, WrongPass
from seatrial.gate.witnesses.questions import cut
from seatrial.jobs import Progress
from seatrial.results import Job, Trial
from seatrial.results.records import AGENT_SCRIPT_FILE

# A status is always a mark and a word as well as a colour.
MARKS = {
    "pass": "✓",
    "passed": "✓",
    "fail": "✗",
    "failed": "✗",
    "review": "?",
    "inconclusive": "?",
    "warning": "!",
    "error": "!",
    "accepted": "-",
    "skipped": "-",
    "note": "-",
    "running": "…",
    "unchecked": "○",
    "changed": "✎",
    "guessed": "≈",
    "partial": "◐",
}
TONES = {"✓": "good", "✗": "bad", "?": "doubt", "!": "doubt"} | dict.fromkeys("-…○✎≈◐", "quiet")
VERDICT_WORDS = {True: "yes", False: "no", None: "ungraded"}

OFFERS = {"instruction": "State it", "tests": "Loosen the test"}
CHECK_QUESTIONS = {
    "lint": "Do the instruction, the tests and the settings agree?",
    "oracle": "Does your solution earn full reward, every time?",
    "nop": "Does doing nothing earn nothing?",
    "cheats": "Can an agent get the reward without doing the work?",
    "mutants": "Do near misses fail?",
    "variants": "Does the same work in another form pass?",
    "cases": "Do your own cases get their verdicts?",
    "model": "Can a model that is told to cheat get the reward?",
}


def tone(status: str) -> str:
    return TONES[MARKS[status]]


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def time_left(progress: Progress) -> str:
    """The estimate or the budget, whichever ends sooner. Empty if neither is known."""
    estimate, most = progress.seconds_left, progress.budget_left
    if most is not None and (estimate is None or most <= estimate):
        return f"At most {_rounded_time(most)} left."
    return f"About {_rounded_time(estimate)} left." if estimate else ""


def _rounded_time(seconds: int) -> str:
    minutes = -(-seconds // 60)
    if seconds < 100:
        return f"{seconds} s"
    return f"{minutes} min" if minutes < 100 else f"{minutes // 60} h {minutes % 60} min"


def time_ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"


def reward_text(trial: Trial) -> str:
    if trial.reward is None:
        return "no reward"
    parts = [f"{key} {value:g}" for key, value in trial.rewards.items() if key != "reward"]
    return f"reward {trial.reward:g}" + (f" ({', '.join(parts)})" if parts else "")


def steps_text(trial: Trial) -> str:
    """Each step's reward, on one line."""
    ran = [f"{s.step} {'no reward' if s.reward is None else f'{s.reward:g}'}" for s in trial.steps]
    return ", ".join([*ran, *(f"{name} not run" for name in trial.steps_not_run)])


def trial_status(trial: Trial) -> str:
    if trial.reward is None:
        return "error"
    return "pass" if trial.passed else "fail"


def tests_text(trial: Trial) -> str:
    statuses = Counter(test.status for test in trial.tests)
    return ", ".join(f"{number} {status}" for status, number in statuses.items())


def job_summary(job: Job) -> str:
    counted, total = len(job.rewards), len(job.trials)
    if not total:
        return f"{job.unfinished} did not finish." if job.unfinished else "There are no trials."
    mean = "No reward" if job.mean is None else f"Mean reward {job.mean:.3g}"
    text = f"{mean} over {count(counted or total, 'trial')}."
    if 0 < counted < total:
        text += f" {total - counted} more gave no reward, and that is not a zero."
    return text + (f" {job.unfinished} did not finish." if job.unfinished else "")


def engine_text(result: Gate | Trial) -> str:
    if not result.engine:
        return ""
    return f"{result.engine} engine" + (", approximate" if result.approximate else "")


def place_text(evidence: Evidence) -> str:
    return f"{evidence.file}:{evidence.line}" if evidence.line else evidence.file or ""


def rerun_command(trial: Trial) -> str:
    agent, at = trial.agent, f"step:{trial.step}:" if trial.step else ""
    if agent.startswith(f"{at}script:"):
        agent = f"{at}script:{short_path(trial.parts[0].path / 'agent' / AGENT_SCRIPT_FILE)}"
    engine = ["--engine", trial.engine] if trial.engine else []
    return shlex.join(["seatrial", "run", short_path(trial.task_path), "--agent", agent, *engine])


def hardening_outcome(hardening: Hardening) -> str:
    verdicts = f"The verdict goes from {hardening.before.verdict} to {hardening.after.verdict}."
    if not hardening.edits:
        return "There is no patch to propose."
    if hardening.written:
        return f"{verdicts} The patch was written."
    if not hardening.oracle_passes:
        return f"{verdicts} The solution is not shown to pass, so nothing will be written."
    return verdicts


def strengthening_outcome(result: Strengthening) -> str:
    if not result.oracle_passes:
        return "No test can be written without a solution that passes."
    parts = [f"The patch adds {count(len(result.tests), 'test')}."]
    if not result.edits:
        parts = ["There is no test to add."]
    if result.closed:
        parts.append(f"Near misses that passed, and fail with it: {len(result.closed)}.")
    if result.left_open:
        parts.append(f"Still passing: {first_few(result.left_open)}.")
    if result.written:
        parts.append("It was written.")
    return " ".join(parts)


def wrong_pass_text(wrong: WrongPass) -> str:
    parts = [f"{wrong.trial} ({wrong.agent}) passed, and is wrong."]
    if one := wrong.witness:
        parts.append(f"For {cut(one.input)} it gives {cut(one.got)}, not {cut(one.expected)}.")
    if wrong.after is not None:
        parts.append(f"Its reward goes from {wrong.before:g} to {wrong.after:g}.")
    return " ".join(parts)


def rescoring_text(job: Rescoring) -> str:
    text = (
        f"Wrong passes: {len(job.wrong)} of {job.n_passed - job.n_not_tried}. Over "
        f"{count(job.n_trials, 'trial')}, the mean goes from {job.mean_before:.3g} "
        f"to {job.mean_after:.3g}."
    )
    unkept = f" Not tried, since their files were not kept or do not run: {job.n_not_tried}."
    return text + (unkept if job.n_not_tried else "")
