"""``seatrial doctor``."""

import platform
import shutil
from typing import TYPE_CHECKING

import typer

from seatrial import __version__
from seatrial._util.errors import SeatrialError
from seatrial.cli import options, output
from seatrial.cli.commands import Topic
from seatrial.cli.engines import open_each

if TYPE_CHECKING:
    from seatrial.engines.protocol import Engine

TOPIC = Topic.OTHER


def doctor(engine: options.Engine = None, as_json: options.Json = False) -> None:
    """Say which engines work here, and what to do about those that don't."""
    from seatrial.settings import load_settings, settings_file

    with output.json_on_error(as_json, engines=[]):
        settings = load_settings(engine=engine)
        engines = [_describe(name, found) for name, found in open_each(settings)]
    usable = [row["name"] for row in engines if row["works"]]
    wanted = ("docker", "local") if settings.engine == "auto" else (settings.engine,)
    chosen = next((name for name in usable if name in wanted), None)
    facts = {
        "seatrial": __version__,
        "python": platform.python_version(),
        "harbor": shutil.which(settings.harbor),
        "cache": str(settings.cache_dir),
        "settings": str(settings_file()),
    }
    if as_json:
        output.print_json({**facts, "engine": chosen, "engines": engines})
    else:
        lines = [
            f"  {name:<9}{value or 'not installed (optional)'}" for name, value in facts.items()
        ]
        lines += [f"{'✓' if e['works'] else '✗'} {e['name']:<9}{e['detail']}" for e in engines]
        verdict = f"Trials will use the {chosen} engine." if chosen else "No trial can run."
        if usable and not chosen:
            verdict = f"No trial can run until you choose an engine: SEATRIAL_ENGINE={usable[0]}."
        output.print_lines([*lines, "", verdict])
    raise typer.Exit(output.PASSED if chosen else output.COULD_NOT_TELL)


def _describe(name: str, found: "Engine | SeatrialError") -> dict[str, object]:
    if isinstance(found, SeatrialError):
        return {"name": name, "works": False, "detail": str(found)}
    caveat = "; results are approximate" if found.approximate else ""
    return {"name": name, "works": True, "detail": found.description + caveat}
