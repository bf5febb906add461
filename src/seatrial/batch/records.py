"""How a notebook records a result: as an output of a cell, so the notebook alone holds it."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from seatrial._util.errors import SeatrialError
from seatrial._util.files import require_version
from seatrial.analysis.comparison import Comparison
from seatrial.gate import Gate
from seatrial.lint import Lint
from seatrial.lint.results import SEVERITIES
from seatrial.notebook.kernel import in_a_kernel
from seatrial.results import Job, Trial
from seatrial.views.figures import value_text
from seatrial.views.jinja import render

FORMAT_VERSION = 1
MEDIA_TYPE = f"application/vnd.seatrial.results.v{FORMAT_VERSION}+json"

_ANY_VERSION = re.compile(r"application/vnd\.seatrial\.results\.v(\d{1,9})\+json")


def record(**results: object) -> None:
    """Show results, and keep them in the notebook for `seatrial batch` to gather and verify.

    Args:
        results: Each is a number, text, a boolean, None or a list. A dictionary, or a gate, lint,
            job, trial or comparison, becomes several results, such as ``gate.verdict``.
    """
    values = dict(_flattened("", results))
    text = "\n".join(f"{name} = {value!r}" for name, value in values.items())
    if not in_a_kernel():
        print(text)
        return
    from IPython.display import display

    page = render("batch/recorded", results=values, value_text=value_text)
    display({MEDIA_TYPE: values, "text/html": page, "text/plain": text}, raw=True)


def recorded_in(notebook: Mapping[str, Any]) -> dict[str, Any]:
    """Of two results with one name, the later counts."""
    found = (data.get(MEDIA_TYPE, {}) for data in _displayed(notebook))
    return {name: value for values in found for name, value in values.items()}


def require_known_results(notebook: Mapping[str, Any], path: Path) -> None:
    for kind in (kind for data in _displayed(notebook) for kind in data):
        if found := _ANY_VERSION.fullmatch(kind):
            require_version(path, int(found[1]), FORMAT_VERSION)


def _displayed(notebook: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    return (out.get("data", {}) for cell in notebook["cells"] for out in cell.get("outputs", ()))


def _flattened(prefix: str, results: Mapping[Any, object]) -> Iterator[tuple[str, object]]:
    for key, value in results.items():
        if (parts := _parts(value)) is None:
            yield f"{prefix}{key}", _plain(f"{prefix}{key}", value)
        else:
            yield from _flattened(f"{prefix}{key}.", parts)


def _parts(value: object) -> Mapping[Any, object] | None:
    """What a result says, without its times and IDs."""
    match value:
        case Mapping():
            return value
        case Gate():
            statuses = {check.name: check.status for check in value.checks}
            answers = {"soundness": value.soundness, "tampering": value.tampering}
            return {"verdict": value.verdict, **answers, **statuses, "not_tried": value.not_tried}
        case Lint():
            return {f"{severity}s": value.count(severity) for severity in SEVERITIES}
        case Trial():
            return {"reward": value.reward, "error": value.error and value.error.kind}
        case Job():
            trials = len(value.trials)
            return {"mean": value.mean, "n_trials": trials, "n_errors": trials - len(value.rewards)}
        case Comparison():
            effect, gap = value.reward, value.reward.difference
            return {
                "verdict": value.verdict,
                "control": effect.control,
                "treatment": effect.treatment,
                "difference": gap and gap.value,
                "low": gap and gap.low,
                "high": gap and gap.high,
                "n_tasks": len(effect.tasks),
            }
    return None


def _plain(name: str, value: Any) -> object:
    if hasattr(value, "tolist"):  # NumPy's and pandas's numbers and arrays.
        value = value.tolist()
    match value:
        case float() if not math.isfinite(value):
            return None  # JSON has no such number.
        case None | bool() | int() | float() | str():
            return value
        case os.PathLike():
            return os.fspath(value)
        case list() | tuple():
            return [_plain(name, item) for item in value]
    raise SeatrialError(
        f"The result {name} holds a {type(value).__name__}, which cannot be recorded. "
        "Give a number, text, a boolean, None, or a list of those."
    )
