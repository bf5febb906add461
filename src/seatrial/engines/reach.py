"""How much of a machine an engine gives a trial. Most give it a whole one."""

from collections.abc import Callable
from dataclasses import dataclass

from seatrial._util.tree import is_within, join


@dataclass(frozen=True)
class Reach:
    folders: tuple[str, ...] = ("/",)
    """Where a trial may write, and finds nothing of an earlier trial."""
    enforces_limits: bool = True
    """On the network, CPU and memory."""
    one_at_a_time: bool = False
    is_shared: Callable[[str], bool] = lambda _: False
    """Whether a trial could write at a path outside its folders, where the file would stay."""
    caveat: str = ""
    """What is not enforced, as a sentence for every result."""

    @property
    def is_whole(self) -> bool:
        return self.covers("/")

    def covers(self, path: str) -> bool:
        return any(is_within(join("/", path), folder) for folder in self.folders)


def reach_of(engine: object) -> Reach:
    """An engine that gives less than a whole machine says so in its attribute ``reach``."""
    return getattr(engine, "reach", Reach())
