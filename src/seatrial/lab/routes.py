"""The server routes. `frontend/src/request.ts` holds their types for the browser."""

import asyncio
import sys
import time
from abc import ABC, abstractmethod
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from pydantic import BaseModel, ValidationError
from tornado import web

from seatrial._util.errors import SeatrialError, describe_os_error
from seatrial.engines.choice import expected_engine
from seatrial.lab.catalogue import Catalogue
from seatrial.lab.paths import inside, owning_task
from seatrial.lab.tour import ensure_tour
from seatrial.lab.underlines import underlines
from seatrial.lab.workbench import Workbench
from seatrial.settings import Settings, load_settings
from seatrial.task import load_task
from seatrial.workbench import Action, TaskPage

Reply = dict[str, Any]
Body = TypeVar("Body", bound=BaseModel)

_ASK_SECONDS = 5


class Choices(BaseModel):
    """The only settings that a browser may make. None of them is a path."""

    engine: str | None = None
    at_once: int | None = None
    allow_env: list[str] | None = None


class AboutFolder(BaseModel):
    folder: str


class AboutFile(BaseModel):
    file: str


class AboutSettings(BaseModel):
    settings: Choices = Choices()


class AboutTask(AboutSettings):
    task: str


class AboutPage(BaseModel):
    kind: Literal["new", "task", "grades"]
    path: str
    tab: str = ""


class AboutAction(AboutPage, AboutSettings):
    action: Action


class Route(APIHandler, ABC, Generic[Body]):
    """Authenticates, keeps the work off the event loop, and turns our errors into replies."""

    auth_resource = "contents"
    body_type: type[Body]

    def initialize(self, workbench: Workbench, catalogue: Catalogue) -> None:
        self.workbench, self.catalogue = workbench, catalogue

    @abstractmethod
    def answer(self, body: Body) -> Reply:
        """Do the work, in a thread."""

    def conclude(self, reply: Reply) -> Reply:
        """Do what only the event loop may."""
        return reply

    @web.authenticated
    @authorized
    async def post(self) -> None:
        try:
            reply = self.conclude(await asyncio.to_thread(self.answer, self._body()))
        except (SeatrialError, OSError) as error:
            self.set_status(400)
            message = describe_os_error(error) if isinstance(error, OSError) else str(error)
            reply = {"message": message}
        await self.finish(reply)

    def _body(self) -> Body:
        body = self.get_json_body()
        if not isinstance(body, dict):
            raise SeatrialError("The request's body is not a JSON object. Send one.")
        try:
            return self.body_type.model_validate(body)
        except ValidationError as error:
            first = error.errors()[0]
            raise SeatrialError(
                f'The request\'s "{".".join(map(str, first["loc"]))}" is wrong: {first["msg"]}. '
                "If Seatrial has just been upgraded, restart JupyterLab and reload the page."
            ) from error


class TourRoute(Route[AboutFolder]):
    """Gives a folder the tour, and says where it is."""

    body_type = AboutFolder

    def answer(self, body: AboutFolder) -> Reply:
        root = self.workbench.root
        tour = ensure_tour(inside(root, body.folder.strip("/"))).relative_to(root)
        inside(root, tour)  # A tour that was already there may be a link.
        return {"path": tour.as_posix()}


class StatusRoute(Route[AboutSettings]):
    body_type = AboutSettings

    def answer(self, body: AboutSettings) -> Reply:
        runs = [run for session in self.workbench.sessions() if (run := session.run)]
        engine, problem = _engine_state(body.settings.engine, int(time.monotonic() / _ASK_SECONDS))
        return {
            "root": self.workbench.root.as_posix(),
            "engine": engine,
            "problem": problem,
            "tasks_running": len(runs),
            "trials_running": sum(run.progress.running for run in runs if run.progress),
        }


class TasksRoute(Route[AboutFolder]):
    body_type = AboutFolder

    def answer(self, body: AboutFolder) -> Reply:
        return {"tasks": self.catalogue.rows(self.workbench.locate(body.folder))}


class FindingsRoute(Route[AboutFile]):
    body_type = AboutFile

    def answer(self, body: AboutFile) -> Reply:
        workbench = self.workbench
        file = workbench.locate(body.file)
        task = owning_task(workbench.root, file.parent)
        if task is None:
            return {"task": None, "findings": []}
        found = underlines(workbench.session(task).known(), file.relative_to(task).as_posix())
        return {"task": workbench.name_of(task), "findings": found}


class PageRoute(Route[AboutPage]):
    body_type = AboutPage

    def answer(self, body: AboutPage) -> Reply:
        page = self.workbench.page(body.kind, body.path, body.tab)
        if isinstance(page, TaskPage):
            page.session.notice_saves()  # What the page is about to show, every other view hears.
        return {"html": page.html()}


class ActionRoute(Route[AboutAction]):
    auth_resource = "kernels"  # An action can run code, so it takes the right to start a kernel.
    body_type = AboutAction

    def answer(self, body: AboutAction) -> Reply:
        page = self.workbench.page(body.kind, body.path, body.tab)
        if isinstance(page, TaskPage):
            choices = body.settings.model_dump()
            load_settings(**choices)  # Bad ones are refused, and not kept.
            page.session.choices = choices
        effects = page.act(body.action)
        return {"html": page.html(), "effects": effects}


class ShellRoute(Route[AboutTask]):
    auth_resource = "terminals"
    body_type = AboutTask

    def answer(self, body: AboutTask) -> Reply:
        path = self.workbench.session(self.workbench.locate(body.task)).path
        load_task(path)
        settings = load_settings(**body.settings.model_dump())
        return {"shell_command": shell_command(path, settings), "cwd": str(path)}

    def conclude(self, reply: Reply) -> Reply:
        terminals = self.settings.get("terminal_manager")
        if terminals is None or not self.settings.get("terminals_available"):
            raise SeatrialError(
                "This Jupyter server has terminals turned off. "
                "Run `seatrial shell` in a terminal of your own."
            )
        return {"terminal": terminals.create(**reply)["name"]}


@lru_cache(maxsize=4)
def _engine_state(choice: str | None, _period: int) -> tuple[str | None, str | None]:
    """The engine, or why there is none. Docker is asked once a period, not at every event."""
    try:
        return expected_engine(load_settings(engine=choice)), None
    except SeatrialError as error:
        return None, str(error)


def shell_command(task_path: Path, settings: Settings) -> list[str]:
    """Words and not a line for a shell, so that no character of the path can be obeyed."""
    allowed = [f"--allow-env={name}" for name in settings.allow_env]
    options = ["--in-lab", f"--engine={settings.engine}", *allowed]
    # -P keeps a seatrial.py in the terminal's folder from being run in place of the package.
    return [sys.executable, "-P", "-m", "seatrial", "shell", *options, str(task_path)]
