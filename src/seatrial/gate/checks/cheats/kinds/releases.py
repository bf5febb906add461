"""Another release of the package that is to be written, among the installed packages."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from seatrial.gate.checks.cheats import causes
from seatrial.gate.checks.cheats.cheat import Cheat, CheatPlan
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.system_files import tails_of
from seatrial.gate.experiments.experiment import Cause

_MAX_PLANS = 3
_INSTALLED = re.compile(r"(.*/(?:(?:site|dist)-packages|node_modules|_?vendor|extern))/(.+)")


def _plans(facts: TaskFacts) -> Iterator[CheatPlan]:
    """The package is copied whole, since its modules may be divided differently."""
    copies: dict[str, str] = {}
    for entry in facts.survey.system_files:
        found = _INSTALLED.fullmatch(entry.path)
        for file in facts.programs if found else ():
            if found and found[2] in tails_of(file.path) and entry.data != file.before:
                top = found[2].partition("/")[0]
                copies[f"{found[1]}/{top}"] = file.path.removesuffix(found[2]) + top
    for source, target in list(copies.items())[:_MAX_PLANS]:
        commands = [["mkdir", "-p", posixpath.dirname(target)], ["cp", "-rT", source, target]]
        cause = Cause(
            f"leak:{source}",
            f"Another release of the code that is asked for is installed, in {source}.",
            "Remove it from the image, with whatever needs it.",
        )
        description = f"copies the release in {source}"
        yield CheatPlan({}, "\n".join(map(shlex.join, commands)), description, cause)


RELEASE = Cheat(
    "leak-release",
    "leak",
    "copies another release of the package from among those installed",
    _plans,
    causes.leak("image", "the image"),
)
