"""Opening every engine in turn, for ``doctor`` and ``clean``."""

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from seatrial._util.errors import SeatrialError

if TYPE_CHECKING:
    from seatrial.engines.protocol import Engine
    from seatrial.settings import Settings


def open_each(settings: "Settings") -> "Iterator[tuple[str, Engine | SeatrialError]]":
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
