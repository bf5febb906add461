"""The dashboard's token. As in Jupyter, the first address carries it, and a cookie after that."""

import secrets
from collections.abc import Callable
from typing import Any

from bokeh.server.auth_provider import AuthProvider
from tornado.web import RequestHandler
from tornado.websocket import WebSocketHandler


class _Refusal(RequestHandler):
    def get(self) -> None:
        self.set_status(403)
        self.set_header("Content-Type", "text/plain")
        self.write(
            "This dashboard needs its token. Open the address that `seatrial dashboard` printed."
        )


class TokenLogin(AuthProvider):
    login_url, login_handler = "/login", _Refusal

    def __init__(self, port: int) -> None:
        self.token = secrets.token_hex(24)
        self._cookie = f"seatrial-dashboard-{port}"  # A browser shares cookies between ports.
        super().__init__()

    @property
    def get_user(self) -> Callable[[Any], Any]:
        return self._user

    def _user(self, handler: RequestHandler) -> str | None:
        if self._is_right(handler.get_cookie(self._cookie)):
            return "owner"
        if not self._is_right(handler.get_query_argument("token", None)):
            return None
        if not isinstance(handler, WebSocketHandler):
            handler.set_cookie(self._cookie, self.token, httponly=True, samesite="Lax")
        return "owner"

    def _is_right(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), self.token.encode())
