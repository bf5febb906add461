"""``seatrial doctor`` and ``clean``: looking after this machine."""

import platform
import shutil
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from seatrial import __version__
from seatrial._util.errors import SeatrialError
from seatrial.cli import options, output

if TYPE_CHECKING:
    from seatrial.engines.protocol import Engine
    from seatrial.settings import Settings


def doctor(engine: options.Engine = None, as_json: options.Json = False) -> None:
    """Say which engines work here, and what to do about those that don't."""
    from seatrial.settings import load_settings, settings_file

    with output.json_on_error(as_json, engines=[]):
        settings = load_settings(engine=engine)
        engines = [_describe(name, found) for name, found in _open_each(settings)]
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


def clean(
    everything: Annotated[
        bool, typer.Option("--all", help="Also remove cached images, and the trials of checks.")
    ] = False,
    engine: options.Engine = None,
    as_json: options.Json = False,
) -> None:
    """Remove containers and files that a killed run left behind. Jobs and tasks are kept."""
    from seatrial.cache.kept_work import kept_folder
    from seatrial.cache.limit import clear_checks
    from seatrial.cache.owner import Owner
    from seatrial.cache.scratch import remove_dead_scratch
    from seatrial.settings import load_settings
    from seatrial.trial import result_cache

    removed, skipped = [], []
    with output.json_on_error(as_json, removed=[]):
        settings = load_settings(engine=engine)
        for name, found in _open_each(settings):
            if not isinstance(found, SeatrialError):
                removed += found.clean(images=everything)
            elif name != "inplace" or settings.engine == name:  # Few machines are meant for it.
                skipped.append(f"Skipped {name}. {found}")
        removed += [f"scratch folder {one}" for one in remove_dead_scratch(settings.cache_dir)]
        checks = settings.cache_dir / result_cache.FOLDER
        with closing(Owner(settings.cache_dir)) as owner:
            if everything and checks.exists() and not owner.others_are_alive():
                skipped += [
                    f"Kept {job} for its labels or grades. {kept_folder()} has a copy."
                    for job in clear_checks(settings.cache_dir)
                ]
                removed.append("the trials of past checks")
    if as_json:
        output.print_json({"removed": removed, "skipped": skipped})
    else:
        output.print_lines(
            [*skipped, *([f"Removed {r}" for r in removed] or ["Nothing to remove."])]
        )


def _open_each(settings: "Settings") -> "Iterator[tuple[str, Engine | SeatrialError]]":
    """Each engine that the settings allow, or why it does not open."""
    from seatrial.engines.choice import ENGINES

    for name in ENGINES.names() if settings.engine == "auto" else [settings.engine]:
        make = ENGINES.get(name)
        try:
            engine = make(settings)
        except SeatrialError as error:
            yield name, error
        else:
            with closing(engine):
                yield name, engine


def _describe(name: str, found: "Engine | SeatrialError") -> dict[str, object]:
    if isinstance(found, SeatrialError):
        return {"name": name, "works": False, "detail": str(found)}
    caveat = "; results are approximate" if found.approximate else ""
    return {"name": name, "works": True, "detail": found.description + caveat}
