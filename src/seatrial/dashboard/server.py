"""Serving the dashboard."""

import errno
import ipaddress
import logging
import secrets
import socket
import warnings
from collections.abc import Callable
from importlib.resources import files

import panel as pn
from bokeh.events import ConnectionLost
from bokeh.models import CustomJS
from bokeh.settings import settings as bokeh_settings

from seatrial._util.errors import SeatrialError
from seatrial.dashboard.app import Dashboard, title_of
from seatrial.dashboard.login import TokenLogin
from seatrial.dashboard.scan import Scan

USUAL_PORT = 5006

_EVERY_ADDRESS = "0.0.0.0"
_SHOW_LOSS = "document.getElementById('lost').hidden = false"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def serve(scan: Scan, host: str, port: int | None, ready: Callable[[str], None]) -> None:
    """Serve until interrupted. ``ready`` is given the address, with its token."""
    port = _free_port(host, port)
    own = files("seatrial.dashboard")
    frame = (own / "frame.html").read_text(encoding="utf-8")
    pn.config.raw_css.append((own / "dashboard.css").read_text(encoding="utf-8"))
    bokeh_settings.resources = "server"  # Never a CDN, whatever the environment says.
    for name in ("tornado.access", "panel.io.document"):  # They warn when a visitor leaves.
        logging.getLogger(name).setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "reference already known")  # Bokeh, of a browser's echo.
    pn.extension("tabulator")

    def visit() -> pn.Template:
        dashboard = Dashboard(scan)
        pn.state.onload(dashboard.start)
        if document := pn.state.curdoc:
            document.js_on_event(ConnectionLost, CustomJS(code=_SHOW_LOSS))
        page = pn.Template(frame)
        page.add_variable("name", title_of(scan))
        page.add_panel("app", dashboard.layout)
        return page

    name = socket.gethostname() if host == _EVERY_ADDRESS else host
    # A page from any other origin is refused, so no web site can read this through a browser.
    origins = [f"{known}:{port}" for known in dict.fromkeys((name, "localhost", "127.0.0.1"))]
    login = TokenLogin(port)
    server = pn.io.server.get_server(
        visit,
        port=port,
        address=host,
        location=False,
        websocket_origin=origins,
        auth_provider=login,
        # So a websocket opens only for a page that was served.
        sign_sessions=True,
        secret_key=secrets.token_hex(32).encode(),
    )
    scan.refresh()
    server.start()
    ready(f"http://{name}:{port}/?token={login.token}")
    server.io_loop.start()


def _free_port(host: str, wanted: int | None) -> int:
    for port in (USUAL_PORT, 0) if wanted is None else (wanted,):
        try:
            with socket.create_server((host, port)) as probe:
                return int(probe.getsockname()[1])
        except OSError as error:
            failure = error
    if failure.errno in (errno.EADDRINUSE, errno.EACCES):
        raise SeatrialError(f"Port {wanted} is taken or closed to you. Give another with --port.")
    raise SeatrialError(f"{host} is not this machine. Give --host its name or its IPv4 address.")
