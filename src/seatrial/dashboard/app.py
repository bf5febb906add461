"""What one visitor sees. The address's fragment says which page, so Back and bookmarks work."""

import os
import shlex
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from typing import Any
from urllib.parse import unquote_to_bytes

import pandas as pd
import panel as pn
import param
from panel.custom import JSComponent

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path
from seatrial.dashboard import details, overview
from seatrial.dashboard.details import markup
from seatrial.dashboard.overview import Column, Line
from seatrial.dashboard.scan import Found, ListedTask, Scan
from seatrial.views.jinja import render
from seatrial.views.standing import STATES

_ROWS_A_PAGE = 50
_FOLLOW_MS = 1500


class Address(JSComponent):
    """Panel's own `Location` adds each fragment to the history again, which breaks Back."""

    _esm = (files("seatrial.dashboard") / "address.js").read_text(encoding="utf-8")

    fragment = param.String()
    shown = param.String()
    recalled = param.Dict()
    """Each table's search and sort, as this browser tab had them before a reload."""
    kept = param.Dict()
    """The same, as they are now."""


class ThemeButton(JSComponent):
    _esm = (files("seatrial.dashboard") / "theme.js").read_text(encoding="utf-8")


class PagedTable:
    """The server sorts and filters, and the browser gets one page."""

    def __init__(self, columns: Mapping[str, Column], noun: str, sorter: tuple[str, str]) -> None:
        self._columns, self._noun = columns, noun
        self._lines: Sequence[Line] = ()
        self._shown: Sequence[Line] | None = None
        self._total = 0
        self.search = pn.widgets.TextInput(placeholder=f"Search {noun}s", width=320)
        self.search.param.watch(lambda _: self._draw(), "value_input")
        self.count = markup(align="center")
        self.grid = pn.widgets.Tabulator(
            pd.DataFrame(columns=list(columns), dtype=object),
            titles={name: column.title for name, column in columns.items()},
            widths={name: column.width for name, column in columns.items() if column.width},
            header_tooltips={name: column.tip for name, column in columns.items() if column.tip},
            formatters={name: {"type": "html"} for name in columns},
            editors=dict.fromkeys(columns),
            sorters=[{"field": sorter[0], "dir": sorter[1]}],
            pagination="remote",
            page_size=_ROWS_A_PAGE,
            layout="fit_columns",
            show_index=False,
            selectable=False,
            disabled=True,
            sizing_mode="stretch_width",
            min_width=1100,
        )

    @property
    def choices(self) -> dict[str, Any]:
        """What the visitor has asked of it."""
        sorters = [{"field": one["field"], "dir": one["dir"]} for one in self.grid.sorters]
        return {"search": self.search.value_input or "", "sorters": sorters}

    def choose(self, search: str, sorters: Sequence[dict[str, Any]]) -> None:
        self.search.param.update(value=search, value_input=search)
        if known := [one for one in sorters if one["field"] in self._columns]:
            self.grid.sorters = known

    def on_choice(self, listener: Callable[[object], None]) -> None:
        self.search.param.watch(listener, "value_input")
        self.grid.param.watch(listener, "sorters")

    def show(self, lines: Sequence[Line], total: int) -> None:
        self._lines, self._total = lines, total
        self._draw()

    def _draw(self) -> None:
        lines = overview.matching(self._lines, self.search.value_input or "")
        counts = {"shown": len(lines), "total": self._total, "noun": self._noun}
        self.count.object = render("dashboard/count", **counts)
        if lines != self._shown:
            if self._shown is None or len(lines) != len(self._shown):
                self.grid.page = 1
            self._shown = lines
            rows = [line.cells for line in lines]
            self.grid.value = pd.DataFrame(rows, columns=list(self._columns), dtype=object)


class Dashboard:
    def __init__(self, scan: Scan) -> None:
        self._scan, self._version = scan, -1
        self._kind, self._name, self._state = "", "", ""
        self._is_waiting = False
        self._listed: Found | None = None
        self._lines: dict[str, tuple[ListedTask, Line]] = {}
        self._header, self._overview = markup(), markup()
        self._tasks = PagedTable(overview.TASK_COLUMNS, "task", ("health", "asc"))
        self._jobs = PagedTable(overview.JOB_COLUMNS, "job", ("started", "desc"))
        wide: dict[str, Any] = {"sizing_mode": "stretch_width"}
        self._pages = {
            kind: pn.Column(*above, pn.Row(table.search, table.count), table.grid, **wide)
            for kind, table, above in (
                ("tasks", self._tasks, [self._overview]),
                ("jobs", self._jobs, []),
            )
        }
        self._detail = pn.Column(**wide)
        self._address = Address(height=0, margin=0)  # type: ignore[no-untyped-call]
        self._address.param.watch(lambda event: self.go(event.new), "fragment")
        self._address.param.watch(self._recall_choices, "recalled")
        self._tasks.on_choice(self._keep_choices)
        self._jobs.on_choice(self._keep_choices)
        refresh = pn.widgets.Button(label="Refresh", align="center", on_click=self._refresh)
        theme = ThemeButton(align="center")  # type: ignore[no-untyped-call]
        top = pn.Row(self._header, theme, refresh, css_classes=["top"], **wide)
        self.layout = pn.Column(top, *self._pages.values(), self._detail, self._address, **wide)
        self._follow()

    def start(self) -> None:
        """Call this in the visitor's Panel session."""
        pn.state.add_periodic_callback(self._follow, _FOLLOW_MS)

    def go(self, fragment: str) -> None:
        kind, _, name = fragment.lstrip("#").partition("/")
        self._kind, self._name = kind, os.fsdecode(unquote_to_bytes(name))
        state = self._name if self._name in STATES else ""
        with pn.io.hold():
            if kind in ("", "tasks") and state != self._state:
                self._state = state
                self._draw_tables()
            self._draw_frame()
            self._draw_detail()
            self._address.shown = fragment

    def _keep_choices(self, _event: object) -> None:
        self._address.kept = {"tasks": self._tasks.choices, "jobs": self._jobs.choices}

    def _recall_choices(self, event: Any) -> None:
        with pn.io.hold():
            self._tasks.choose(**event.new["tasks"])
            self._jobs.choose(**event.new["jobs"])

    def _refresh(self, _event: object) -> None:
        self._scan.refresh()
        self._is_waiting = True
        self._follow()

    def _follow(self) -> None:
        """While lint reads, only the counts move: rows must stay still under the pointer."""
        scan = self._scan
        if self._version == scan.version:
            return
        self._version = scan.version
        with pn.io.hold():
            if scan.found is not self._listed:
                self._draw_tables()
                if self._is_waiting:
                    self._draw_detail()
            self._draw_frame()

    def _draw_tables(self) -> None:
        found = self._listed = self._scan.found
        tasks = dict(found.tasks)
        self._lines = {name: self._line(name, item) for name, item in tasks.items()}
        chosen = [
            line for item, line in self._lines.values() if self._state in ("", item.health.state)
        ]
        self._tasks.grid.hidden_columns = overview.empty_columns(tasks.values())
        self._tasks.show(chosen, len(tasks))
        self._jobs.show([overview.job_line(*pair) for pair in found.jobs.items()], len(found.jobs))

    def _draw_frame(self) -> None:
        scan, found = self._scan, self._scan.found
        tasks = dict(found.tasks)
        is_known = self._kind in ("tasks", "jobs", "task", "job")
        kind = self._kind if is_known else "jobs" if found.jobs and not tasks else "tasks"
        for name, page in self._pages.items():
            page.visible = name == kind
        self._header.object = render(
            "dashboard/header",
            title=title_of(scan),
            scan=scan,
            section=kind.removesuffix("s"),
            tasks_link=f"./#tasks/{self._state}".rstrip("/"),
        )
        self._overview.object = render(
            "dashboard/overview",
            states=STATES,
            counts=Counter(item.health.state for item in tasks.values()),
            chosen=self._state,
            untried=sum(not item.health.statuses for item in tasks.values()),
            approximate=sum(item.health.approximate for item in tasks.values()),
            paths=shlex.join(map(short_path, scan.paths)),
            is_reading=bool(scan.doing),
        )

    def _line(self, name: str, item: ListedTask) -> tuple[ListedTask, Line]:
        known = self._lines.get(name)
        return known if known and known[0] is item else (item, overview.task_line(name, item))

    def _draw_detail(self) -> None:
        self._is_waiting = False
        is_detail = self._kind in ("task", "job")
        self._detail.objects = [details.or_error(self._make_detail)] if is_detail else []

    def _make_detail(self) -> Any:
        found, name = self._scan.found, self._name
        if self._kind == "task" and name in found.tasks:
            return details.task_page(name, found.tasks[name], found, self._scan.settings)
        if self._kind == "job" and name in found.jobs:
            return details.job_page(name, found.jobs[name])
        if self._scan.doing and not (found.tasks or found.jobs):
            self._is_waiting = True
            return markup()
        raise SeatrialError(f"There is no {self._kind} {name!r} here. Choose one from the list.")


def title_of(scan: Scan) -> str:
    return ", ".join(path.name or str(path) for path in scan.paths)
