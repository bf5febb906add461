"""The text of a trajectory's steps, as the reader and a notebook both show it."""

from seatrial.results.trajectory.records import Step, ToolCall
from seatrial.results.trajectory.unpacking import outline, unpacked

_MAX_TEXT = 100_000


def clipped(text: str, limit: int = _MAX_TEXT) -> str:
    text = text.strip("\n").rstrip()
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[{len(text) - limit} characters left out]\n{text[-limit // 2 :]}"


def other_arguments(call: ToolCall) -> dict[str, str]:
    """Each as text, so that a file's contents show with their line breaks."""
    return {k: v if isinstance(v, str) else _laid_out(v) for k, v in call.other_arguments.items()}


def _laid_out(value: object) -> str:
    is_a_point = isinstance(value, list) and all(isinstance(item, int | float) for item in value)
    return str(value) if is_a_point else outline(value)


def gist(step: Step) -> str:
    """One line for a folded step."""
    actions = " ; ".join((call.decoded.command or call.name).strip() for call in step.calls[:5])
    return " ".join((actions or step.message or step.reasoning)[:400].split())[:200]


STEP_HELPERS = clipped, gist, other_arguments, outline, unpacked
"""What the templates of steps call."""
