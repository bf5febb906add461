"""The server routes. `frontend/src/request.ts` holds their types for the browser."""

import asyncio
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado import web

from seatrial.errors import SeatrialError
from seatrial.lab.paths import inside
from seatrial.lab.tour import ensure_tour


class Route(APIHandler, ABC):
    """Authenticates, keeps the work off the event loop, and turns our errors into replies."""

    auth_resource = "contents"

    @abstractmethod
    def answer(self, root: Path, body: dict[str, Any]) -> dict[str, Any]:
        """Do the work, in a thread. `root` is the folder that Jupyter serves."""

    @web.authenticated
    @authorized
    async def post(self) -> None:
        root = Path(self.contents_manager.root_dir)
        body = self.get_json_body()
        try:
            if not isinstance(body, dict):
                raise SeatrialError("The request's body is not a JSON object. Send one.")
            reply = await asyncio.to_thread(self.answer, root, body)
        except SeatrialError as error:
            self.set_status(400)
            reply = {"message": str(error)}
        await self.finish(reply)


class TourRoute(Route):
    """Gives a folder the tour, and says where it is."""

    def answer(self, root: Path, body: dict[str, Any]) -> dict[str, Any]:
        folder = body.get("folder")
        if not isinstance(folder, str):
            raise SeatrialError('The request names no "folder". Send its path, or "" for the root.')
        tour = ensure_tour(inside(root, folder.strip("/"))).relative_to(root)
        inside(root, tour)  # A tour that was already there may be a link.
        return {"path": tour.as_posix()}


def _load_jupyter_server_extension(server: ServerApp) -> None:
    tour_url = url_path_join(server.base_url, "seatrial", "tour")
    server.web_app.add_handlers(".*$", [(tour_url, TourRoute)])
