"""Importing an outcome function by its path. Nothing else in Seatrial runs an author's Python."""

import hashlib
import sys
from contextlib import redirect_stdout
from functools import partial, reduce
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from seatrial._util.errors import SeatrialError
from seatrial.analysis.outcomes.outcome import OutcomeFunction


def import_function(path: str, folder: Path, arguments: dict[str, Any]) -> OutcomeFunction:
    """``module:name``, looked for in ``folder`` and then among the installed packages.

    If that fails, the function returned says why for each trial, and other outcomes go on.
    """
    module, _, name = path.rpartition(":" if ":" in path else ".")
    try:
        with redirect_stdout(sys.stderr):
            function: Any = reduce(getattr, name.split("."), _module(module, folder))
        return partial(function, **arguments)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        return partial(_fail, f"{path} did not load ({cause}). Correct it, as module:function.")


def _fail(message: str, *_: object) -> NoReturn:
    raise SeatrialError(message)


def _module(name: str, folder: Path) -> ModuleType:
    stem = name.replace(".", "/")
    if not any((folder / f"{stem}{end}").is_file() for end in (".py", "/__init__.py")):
        return import_module(name)
    # Many tasks have an outcomes.py, so each folder is a package of its own, read afresh each time.
    package = f"_seatrial_task_{hashlib.sha256(bytes(folder)).hexdigest()[:12]}"
    for loaded in [key for key in sys.modules if key.partition(".")[0] == package]:
        del sys.modules[loaded]
    sys.modules[package] = ModuleType(package)
    sys.modules[package].__path__ = [str(folder)]
    invalidate_caches()
    # Bytecode is matched to its source by the second, so it could hide a quick edit.
    kept, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return import_module(f"{package}.{name}")
    finally:
        sys.dont_write_bytecode = kept
