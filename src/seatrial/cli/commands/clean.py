"""``seatrial clean``."""

from contextlib import closing
from typing import Annotated

import typer

from seatrial._util.errors import SeatrialError
from seatrial.cli import options, output
from seatrial.cli.commands import Topic
from seatrial.cli.engines import open_each

TOPIC = Topic.OTHER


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
    from seatrial.cache.owner import Owner, remove_dead_scratch
    from seatrial.settings import load_settings
    from seatrial.trial import result_cache

    removed, skipped = [], []
    with output.json_on_error(as_json, removed=[]):
        settings = load_settings(engine=engine)
        for name, found in open_each(settings):
            if not isinstance(found, SeatrialError):
                removed += found.clean(images=everything)
            elif name != "inplace" or settings.engine == name:  # Few machines are meant for it.
                skipped.append(f"Skipped {name}. {found}")
        removed += [f"scratch folder {one}" for one in remove_dead_scratch(settings.cache_dir)]
        checks = settings.cache_dir / result_cache.FOLDER
        with closing(Owner(settings.cache_dir)) as owner:
            if everything and checks.exists() and not owner.live_others():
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
