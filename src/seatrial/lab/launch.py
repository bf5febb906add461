"""Start JupyterLab on the tour."""

import os
import signal
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from seatrial._util.errors import SeatrialError
from seatrial.lab.tour import ensure_tour

_ROOT_OPTIONS = {"--notebook-dir", "--ServerApp.root_dir"}
_NEWS = "@jupyterlab/apputils-extension:announcements"


def launch(folder: Path, jupyter_args: Sequence[str]) -> int:
    """Serve `folder`, made if need be, until JupyterLab stops. Return its exit status."""
    given = {arg.partition("=")[0] for arg in jupyter_args}
    if clash := given & _ROOT_OPTIONS:
        raise SeatrialError(
            f"{min(clash)} cannot be passed on to Jupyter, because Seatrial sets the root folder. "
            "Run `seatrial lab FOLDER` instead."
        )
    root = _make_folder(folder)
    tour = ensure_tour(root).relative_to(root)
    _put_scripts_on_path()
    return _serve([*_default_args(root, tour, given), *jupyter_args])


def _make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise SeatrialError(
            f"{folder} is not a folder. Name the folder that JupyterLab should open."
        ) from None
    except OSError as error:
        raise SeatrialError(
            f"Could not make the folder {folder}: {error.strerror}. Choose another one."
        ) from error
    return folder.resolve()


def _default_args(root: Path, tour: Path, given: set[str]) -> list[str]:
    # Jupyter refuses an option that comes twice, so ours give way to the user's.
    args = [f"--ServerApp.root_dir={root}"]
    if not given & {"--ip", "--ServerApp.ip"}:
        args.append("--ServerApp.ip=127.0.0.1")
    if "--LabApp.default_url" not in given:
        args.append(f"--LabApp.default_url=/lab/tree/{tour.as_posix()}")
    if not given & {"--allow-root", "--ServerApp.allow_root"}:
        args.append("--allow-root")
    return args


def _put_scripts_on_path() -> None:
    """Let Lab's terminals and `!` cells find `seatrial` when its environment is not active."""
    path = os.environ.get("PATH", os.defpath)
    scripts = sysconfig.get_path("scripts")
    if scripts not in path.split(os.pathsep):
        os.environ["PATH"] = scripts + os.pathsep + path


def _without_news(_handler: object, page_config: dict[str, Any]) -> dict[str, Any]:
    """Jupyter's offer of news would cover the page, and no option of its turns that off."""
    return {**page_config, "disabledExtensions": [*page_config["disabledExtensions"], _NEWS]}


def _serve(args: list[str]) -> int:
    # Imported late because it is slow. Run in this process, so that signals reach Jupyter itself.
    from jupyterlab.labapp import LabApp

    LabApp.serverapp_config = {"tornado_settings": {"page_config_hook": _without_news}}
    try:
        # With no terminal Jupyter leaves SIGINT to Python, and can then hang as it exits.
        signal.signal(signal.SIGINT, lambda *_: signal.raise_signal(signal.SIGTERM))
        LabApp.launch_instance(args)
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    return 0
