"""What the coach shows. All but the sliders is plain HTML, which a saved notebook keeps."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from IPython.display import DisplayHandle, Markdown, display

import seatrial as st
from coach.exercise import Exercise
from coach.feedback import Feedback

if TYPE_CHECKING:
    import ipywidgets

_LANGUAGES = {".py": "python", ".sh": "bash", ".toml": "toml"}
_TEMPLATES: Any = (
    jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    .get_template("views.html")
    .module
)


def show(task: st.Task, *files: str) -> None:
    """Show these files of a task."""
    for file in files:
        source(file, (task.path / file).read_text(encoding="utf-8"), Path(file).suffix)


def source(title: str, text: str, suffix: str) -> None:
    fence = "`" * (3 + text.count("`"))
    language = _LANGUAGES.get(suffix, "text")
    display(Markdown(f"`{title}`\n{fence}{language}\n{text.strip()}\n{fence}"))


def checking(label: str) -> DisplayHandle:
    return display({"text/plain": f"Exercise {label}: running..."}, raw=True, display_id=True)


def verdict(
    label: str, exercise: Exercise, feedback: Feedback, solution: str | None
) -> dict[str, str]:
    hint = f"\nHint: {exercise.hint}" if feedback.status == "not yet" else ""
    return {
        "text/html": _TEMPLATES.verdict(label, exercise, feedback, solution),
        "text/plain": f"Exercise {label}: {feedback.status}. {feedback.message}{hint}",
    }


def progress(exercises: Mapping[str, Exercise], results: Mapping[str, Feedback]) -> None:
    statuses = {key: results[key].status if key in results else "not run" for key in exercises}
    solved = sum(status == "solved" for status in statuses.values())
    summary = f"{solved} of {len(exercises)} exercises solved"
    page = _TEMPLATES.progress(summary, exercises, statuses)
    display({"text/html": page, "text/plain": summary}, raw=True)


def sliders(
    shares: Callable[..., Mapping[str, float]], **ranges: tuple[float, float, float]
) -> "ipywidgets.VBox":
    """A bar for each share that a function returns, and a slider for each of its arguments.

    A range is the lowest value, the first and the highest.
    """
    import ipywidgets

    controls, chart = {}, ipywidgets.HTML()
    for name, (low, first, high) in ranges.items():
        look = {"description": name.replace("_", " "), "style": {"description_width": "110px"}}
        look["layout"] = {"width": "460px"}
        if isinstance(first, int):
            controls[name] = ipywidgets.IntSlider(first, min=low, max=high, **look)
        else:
            controls[name] = ipywidgets.FloatSlider(first, min=low, max=high, step=0.05, **look)

    def draw(_change: object = None) -> None:
        values = {name: control.value for name, control in controls.items()}
        chart.value = _TEMPLATES.bars(shares(**values))

    for control in controls.values():
        control.observe(draw, "value")
    draw()
    return ipywidgets.VBox([*controls.values(), chart])
