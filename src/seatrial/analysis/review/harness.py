"""Signs that the harness, and not the agent, decided how a trial went."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from seatrial._util.plain_text import plain
from seatrial.analysis.review.flag import Flag, quote_of, shortened
from seatrial.results import Trial
from seatrial.results.diagnosis import diagnose
from seatrial.results.job_folder import NO_RESULT
from seatrial.results.logs import agent_logs, read_log
from seatrial.results.trajectory.records import Step, ToolCall, Trajectory
from seatrial.results.trajectory.unpacking import outline, unpacked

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
        r"RateLimitError: |(Error code|API Error): 429\b|type\W{1,5}rate_limit_error"
        r"|ThrottlingException\b\W+\w"
    ),
    "context-overflow": (
        r"Context(Window|Length)ExceededError: |context_length_exceeded|[Pp]rompt is too long"
        r"|maximum context length is|[Cc]ontext length exceeded|exceeds the context window"
    ),
    "out-of-memory": (
        r"^ *MemoryError(:|$)|: Cannot allocate memory|OOMKilled(?!\W*[Ff]alse)|Out of memory: Kill"
        r"|(?<![\"'])CUDA out of memory|heap out of memory|java\.lang\.OutOfMemoryError: "
        r"|(^ *|line \d+: +\d+ )Killed(?= {2}|$)"
    ),
    "broken-tool": (
        r"^(Error: )?(No such tool|Unknown tool|Tool \S+ (not found|is not available))"
        r"|[Tt]ool (execution|call) failed|Error (executing|calling) tool|MCP error -?\d+"
        r"|^no server running on \S*tmux|^can't find (pane|session)|Error response from daemon"
    ),
}
_PRINTED = {kind: re.compile(pattern, re.MULTILINE) for kind, pattern in _MESSAGES.items()}
# Any server says these, the task's own included. Only from the harness are they about a model.
_REFUSAL = (
    r"[Rr]ate limit (reached|exceeded)(?![\"'])|code\W{1,5}rate_limit_exceeded"
    r"|HTTP\S* 429\b|429:? Too Many Requests|\b[Ee]rror\b.{0,60}\b(status|code):? 429\b"
)
_LOGGED = _PRINTED | {"rate-limit": re.compile(f"{_MESSAGES['rate-limit']}|{_REFUSAL}")}
_SHOWS_FILES = re.compile(r"\s*((cat|cd|find|grep|head|jq|less|ls|nl|rg|sed +-n|tail)\b.*)?")


def harness_trouble(trial: Trial, trajectory: Trajectory) -> Iterator[Flag]:
    yield from _in_steps(trajectory)
    if trial.error and trial.error != NO_RESULT:
        kinds = (kind for kind, name in _ERRORS.items() if re.search(name, trial.error.kind))
        named = next(kinds, None)
        step = trajectory.steps[-1].number if trajectory.steps and trajectory.stopped_by else None
        told = [] if named else list(_in_text(trial.error.message, step, _LOGGED))
        yield from told or [Flag(named or "harness-error", step, shortened(str(trial.error)))]
    yield from _in_logs(trial, trajectory)
    output = "" if trial.passed else trial.verifier_output
    if not trial.tests and (symptom := diagnose(output)) and symptom.is_about_the_machine:
        yield Flag("broken-verifier", None, symptom.quote)


def _in_steps(trajectory: Trajectory) -> Iterator[Flag]:
    has_begun = False
    for number, step in trajectory.walk():
        has_begun = has_begun and not step.starts.startswith("steps/")
        # Neither the instruction nor the agent's own words are the harness speaking.
        said = [step.message] if has_begun and step.source != "agent" else []
        for text in said:
            yield from _in_text(text, number, _LOGGED)
        for call in (*step.calls, None):
            yield from _in_results(step, call, number)
        has_begun = has_begun or step.source == "agent"


def _in_results(step: Step, call: ToolCall | None, number: int | None) -> Iterator[Flag]:
    """Those of one call, or else those that name none. What a file says did not happen here."""
    results, calls = (call.results, [call]) if call else (step.results, list(step.calls))
    is_a_file = bool(calls) and all(map(_shows_files, calls))
    wanted = {"broken-tool": _PRINTED["broken-tool"]} if is_a_file else _PRINTED
    for result in results:
        yield from _in_text(result.text, number, wanted)


def _shows_files(call: ToolCall) -> bool:
    if (command := call.decoded.command) is None:
        return call.only_looks and "wait" not in call.name.lower()
    parts = re.split(r"[\n;|&]+", re.sub(r"'[^']*'|\"[^\"]*\"|2>&1", "", command))
    return bool(command.strip()) and all(map(_SHOWS_FILES.fullmatch, parts))


def _in_logs(trial: Trial, trajectory: Trajectory) -> Iterator[Flag]:
    """A trajectory leaves out the model calls that failed. What a log repeats of it is not new."""

    @cache
    def told() -> str:
        return "\n".join(text for _, step in trajectory.walk() for text in _texts_of(step))

    for name in ("trial.log", *agent_logs(trial.path)):
        text = unpacked(read_log(trial.path, name))
        for kind, pattern in _LOGGED.items():
            if new := next((m for m in pattern.finditer(text) if m[0].strip() not in told()), None):
                yield Flag(kind, None, quote_of(new))


def _texts_of(step: Step) -> Iterator[str]:
    yield from (step.message, step.reasoning)
    yield from (outline(call.arguments) for call in step.calls)
    yield from (unpacked(result.text) for result in step.all_results)


def _in_text(text: str, step: int | None, signs: Mapping[str, re.Pattern[str]]) -> Iterator[Flag]:
    text = plain(unpacked(text))
    for kind, pattern in signs.items():
        if found := pattern.search(text):
            yield Flag(kind, step, quote_of(found))
