"""Adding Seatrial to a Jupyter server."""

import asyncio
from pathlib import Path
from typing import Any

from jupyter_server.serverapp import ServerApp
from jupyter_server.services.contents.filecheckpoints import AsyncFileCheckpoints
from jupyter_server.services.contents.filemanager import FileContentsManager
from jupyter_server.utils import url_path_join

from seatrial.lab import routes
from seatrial.lab.catalogue import Catalogue
from seatrial.lab.checkpoints import TaskCheckpoints
from seatrial.lab.reader_route import ReaderRoute
from seatrial.lab.workbench import Workbench

ROUTES: dict[str, type[routes.Route[Any]]] = {
    "action": routes.ActionRoute,
    "findings": routes.FindingsRoute,
    "page": routes.PageRoute,
    "reader": ReaderRoute,
    "shell": routes.ShellRoute,
    "status": routes.StatusRoute,
    "tasks": routes.TasksRoute,
    "tour": routes.TourRoute,
}

# Jupyter's own event socket carries these to every open browser tab.
_TASK_CHANGED: dict[str, Any] = {
    "$id": "urn:seatrial:task-changed",
    "version": "1",
    "title": "A task's place, files, findings or run have changed",
    "type": "object",
    "properties": {
        "task": {"type": "string"},
        "what": {"enum": ["progress", "findings", "moved"]},
        "to": {"type": "string"},
    },
    "required": ["task", "what"],
}


def _load_jupyter_server_extension(server: ServerApp) -> None:
    events = server.event_logger
    assert events

    def announce(**change: str) -> None:
        server.io_loop.add_callback(events.emit, schema_id=_TASK_CHANGED["$id"], data=change)

    async def after_rename(logger: object, schema_id: str, data: dict[str, Any]) -> None:
        if data["action"] == "rename":
            await asyncio.to_thread(workbench.follow_moves)

    def after_save(os_path: str, **_: object) -> None:
        server.io_loop.run_in_executor(None, workbench.notice_save, Path(os_path))

    contents = server.contents_manager
    # A manager that keeps its files elsewhere, in a database say, gives "/" as its root.
    root = contents.root_dir if isinstance(contents, FileContentsManager) else server.root_dir
    workbench = Workbench(Path(root), announce)
    events.register_event_schema(_TASK_CHANGED)
    contents.register_post_save_hook(after_save)
    events.add_listener(schema_id=contents.event_schema_id, listener=after_rename)
    if type(contents.checkpoints) is AsyncFileCheckpoints:  # Any other is the user's choice.
        contents.checkpoints = TaskCheckpoints(**contents.checkpoints_kwargs)
    shared = {"workbench": workbench, "catalogue": Catalogue(workbench)}
    handlers = [
        (url_path_join(server.base_url, "seatrial", name), route, shared)
        for name, route in ROUTES.items()
    ]
    server.web_app.add_handlers(".*$", handlers)
