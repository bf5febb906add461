"""Signs that the harness, and not the agent, decided how a trial went."""

import re
from collections.abc import Iterator

from seatrial.analysis.review.flag import Flag, quote_of, shortened
from seatrial.results import Trial
from seatrial.results.diagnosis import diagnose
from seatrial.results.job_folder import NO_RESULT
from seatrial.results.logs import agent_logs, read_log
from seatrial.results.trajectory.records import Trajectory

# By the name of the trial's error. The first that matches wins.
_ERRORS = {
    "rate-limit": r"RateLimit|UsageLimit|Overloaded|BudgetExceeded",
    "context-overflow": r"Context(Window|Length)|Output(Length|Token)",
    "out-of-memory": r"OutOfMemory|MemoryLimit",
    "timeout": r"Timeout",
    "broken-verifier": r"RewardFile|Verifier|AddTests",
}
# Worded as they are printed. Source code that an agent reads names these errors too.
_MESSAGES = {
    "rate-limit": (
        r"RateLimitError: |[Rr]ate limit (reached|exceeded)(?![\"'])|rate_limit_(error|exceeded)"
        r"|(HTTP\S*|[Ee]rror|code|status):? 429\b|429:? Too Many Requests"
        r"|ThrottlingException\b\W+\w"
    ),
    "context-overflow": (
        r"Context(Window|Length)ExceededError: |context_length_exceeded|[Pp]rompt is too long"
        r"|maximum context length is|[Cc]ontext length exceeded|exceeds the context window"
    ),
    "out-of-memory": (
        r"^MemoryError\b|: Cannot allocate memory|OOMKilled|Out of memory: Kill|CUDA out of memory"
        r"|heap out of memory|java\.lang\.OutOfMemoryError: |^(.*line \d+: +\d+ )?Killed( {2,}.*)?$"
    ),
    "broken-tool": (
        r"^(Error: )?(No such tool|Unknown tool|Tool \S+ (not found|is not available))"
        r"|[Tt]ool (execution|call) failed|Error (executing|calling) tool|MCP error -?\d+"
        r"|^no server running on \S*tmux|^can't find (pane|session)|Error response from daemon"
    ),
}
_PRINTED = {kind: re.compile(pattern, re.MULTILINE) for kind, pattern in _MESSAGES.items()}


def harness_trouble(trial: Trial, trajectory: Trajectory) -> Iterator[Flag]:
    yield from _in_steps(trajectory)
    if trial.error and trial.error != NO_RESULT:
        kinds = (kind for kind, name in _ERRORS.items() if re.search(name, trial.error.kind))
        named = next(kinds, None)
        step = trajectory.steps[-1].number if trajectory.steps and trajectory.stopped_by else None
        told = [] if named else list(_in_text(trial.error.message, step))
        yield from told or [Flag(named or "harness-error", step, shortened(str(trial.error)))]
    # A trajectory leaves out the model calls that failed.
    for name in ("trial.log", *agent_logs(trial.path)):
        yield from _in_text(read_log(trial.path, name), None)
    output = "" if trial.passed else trial.verifier_output
    if not trial.tests and (symptom := diagnose(output)) and symptom.is_about_the_machine:
        yield Flag("broken-verifier", None, symptom.quote)


def _in_steps(trajectory: Trajectory) -> Iterator[Flag]:
    has_begun = False
    for number, step in trajectory.walk():
        has_begun = has_begun and not step.starts.startswith("steps/")
        # Neither the instruction nor the agent's own words are the harness speaking.
        said = [step.message] if has_begun and step.source != "agent" else []
        for text in (*said, *(result.text for result in step.all_results)):
            yield from _in_text(text, number)
        has_begun = has_begun or step.source == "agent"


def _in_text(text: str, step: int | None) -> Iterator[Flag]:
    for kind, pattern in _PRINTED.items():
        if found := pattern.search(text):
            yield Flag(kind, step, quote_of(found))
