"""The reader and the rubric page inside Panel, with no way to write."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import param
from panel.custom import JSComponent

from seatrial._util.errors import SeatrialError
from seatrial.judge import Grades
from seatrial.results import Job, Trial
from seatrial.views.bundles import read_bundle
from seatrial.views.jinja import error_view, render
from seatrial.views.reader.reader import Reader
from seatrial.workbench import Action
from seatrial.workbench.page import Handler
from seatrial.workbench.rubric_page import RubricPage

Traits = dict[str, Any]


class Hosted(JSComponent):
    """Runs a notebook widget's script, with ``answer`` in place of its kernel."""

    _esm = (files("seatrial.dashboard") / "hosted.js").read_text(encoding="utf-8")

    script = param.String()
    traits = param.Dict()

    def __init__(self, bundle: str, traits: Traits, answer: Callable[[Traits], Traits]) -> None:
        values = {"script": read_bundle(bundle), "traits": traits, "sizing_mode": "stretch_width"}
        super().__init__(**values)  # type: ignore[no-untyped-call]
        self.answer = answer
        self.on_msg(self._reply)

    async def _reply(self, event: Any) -> None:
        # Reading a large job must not hold up other visitors.
        if reply := await asyncio.to_thread(self.answer, event.data):
            self._send_msg(reply)


class _ReaderOfSome(Reader):
    def __init__(self, title: str, trials: Sequence[Trial]) -> None:
        self._title, self._kept = title, {trial.path for trial in trials}
        super().__init__(sorted({path.parent for path in self._kept}))

    @property
    def title(self) -> str:
        return self._title

    def _read(self, path: Path) -> Job:
        def kept(trials: Collection[Trial]) -> tuple[Trial, ...]:
            return tuple(trial for trial in trials if trial.path in self._kept)

        job = super()._read(path)
        return Job(job.path, kept(job.trials), incomplete=kept(job.incomplete))


class _ReadOnlyRubric(RubricPage):
    def html(self) -> str:
        return render("dashboard/read_only") + super().html()

    def handlers(self) -> Mapping[str, Handler]:
        every = super().handlers()
        return {name: every[name] for name in ("tab", "show", "move")}

    def _turn_to(self, tab: str) -> None:
        super()._turn_to("grid" if tab == "label" else tab)


def job_reader(job: Job) -> Hosted:
    return _host_reader(lambda: Reader([job.path]))


def trials_reader(title: str, trials: Sequence[Trial]) -> Hosted:
    return _host_reader(lambda: _ReaderOfSome(title, trials))


def rubric_page(grades: Grades) -> Hosted:
    page = _ReadOnlyRubric(grades, blind=False)

    def answer(sent: Traits) -> Traits:
        if "_action" not in sent:
            return {}
        page.act(Action(sent["_action"]["name"], sent["_action"]["fields"]))
        try:
            html = page.html()
        except SeatrialError as error:
            html = error_view(error)
        return {"_html": html, "_reply": {"id": sent["_action"].get("id"), "effects": []}}

    return Hosted("hosting/widget.js", {"_html": page.html(), "_stale": 0}, answer)


def _host_reader(make: Callable[[], Reader]) -> Hosted:
    """The reader is given no task, so it never runs an outcome function of one."""
    reader = cache(make)

    def answer(sent: Traits) -> Traits:
        request = sent["_request"]
        try:
            if request["label"]:
                raise SeatrialError("The dashboard is read-only. Use `seatrial label`.")
            style = render("dashboard/read_only") if request["page"] == "frame" else ""
            reply = {"text": reader().answer(request["page"]) + style}
        except Exception as error:  # The view waits for a reply, whatever went wrong.
            reply = {"error": str(error)}
        return {"_reply": {"id": request["id"], **reply}}

    return Hosted("reader/widget.js", {"_opened": []}, answer)
