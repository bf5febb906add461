"""How one kind of project is installed and tested."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from seatrial._util.errors import SeatrialError

Files = Mapping[str, bytes]
"""By their paths in ``environment/``."""


class UnfitError(SeatrialError):
    """This way of building or testing makes no task. Another may."""

    is_final = False


@dataclass(frozen=True)
class Choices:
    """What the author gives in place of what would be worked out."""

    image: str | None = None
    install: str | None = None
    test: str | None = None
    instruction: Path | None = None

    def require_one_source(self, commit: str | None, template: object, repo: object) -> None:
        if commit and template:
            raise SeatrialError("A task comes from a template or from a commit. Give only one.")
        given = [name for name, value in {**vars(self), "repo": repo}.items() if value]
        if given and not commit:
            raise SeatrialError(f"`{given[0]}` is for a task from a commit. Name the commit too.")


@dataclass(frozen=True)
class Probe:
    """A first, loose install. ``command`` prints what it installed, and ``pin`` takes that."""

    files: Files
    command: str
    pin: Callable[[bytes], Files]
    note: str = ""


@dataclass(frozen=True)
class Recipe:
    commands: Sequence[str]
    """Ways to run the tests, the widest first. Each prints results, or writes them to $REPORT."""
    files: Files = field(default_factory=dict)
    probes: Sequence[Probe] = ()
    """In place of ``files``: each is tried in turn."""
    settings: Sequence[str] = ()
    """Patterns for the names of files that steer the tests. The commit's own are put back."""
    before_tests: str = ""


def given_recipe(choices: Choices, image: str) -> Recipe:
    """With the author's own commands, whose versions only they can pin."""
    install = f"RUN {' && '.join(choices.install.splitlines())}\n" if choices.install else ""
    dockerfile = filled("other.Dockerfile", image=image, install=install)
    return Recipe([choices.test or ""], {"Dockerfile": dockerfile})


def of_the_day(day: str) -> str:
    return f"Its dependencies are those of {day}, since today's made no sound task."


def filled(name: str, /, **values: str) -> bytes:
    """A file of ``files/``, with each ``{{name}}`` replaced."""
    text = (Path(__file__).parent / "files" / name).read_text()
    return re.sub(r"\{\{(\w+)\}\}", lambda found: values[found[1]], text).encode()
