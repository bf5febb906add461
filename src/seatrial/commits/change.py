"""What a commit does to the code, and what to the tests."""

from dataclasses import dataclass
from functools import cached_property

from seatrial._util.errors import SeatrialError
from seatrial.commits.parts import is_prose, roots_of_tests
from seatrial.commits.repository import Commit


@dataclass(frozen=True)
class Change:
    commit: Commit

    @cached_property
    def roots(self) -> dict[str, str]:
        """Of every test in either tree."""
        return roots_of_tests({*self.commit.before, *self.commit.after})

    @cached_property
    def tests(self) -> list[str]:
        return [path for path in self.commit.changed if path in self.roots]

    @cached_property
    def code(self) -> list[str]:
        """Less its prose, which no test checks."""
        changed = self.commit.changed
        return [path for path in changed if path not in self.roots and not is_prose(path)]

    def require_both(self) -> None:
        name = self.commit.id[:8]
        if not any(path in self.commit.after for path in self.tests):
            raise SeatrialError(
                f"The commit {name} adds no test and changes none, so nothing could check its "
                "fix. Choose one that changes both code and tests."
            )
        if not self.code:
            raise SeatrialError(
                f"The commit {name} changes no code, so it leaves nothing to solve. "
                "Choose one that changes both code and tests."
            )
