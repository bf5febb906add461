"""Answers whose verdict is known, to which a student's tests are held."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Case(NamedTuple):
    """A shell script, and the reward that it deserves."""

    description: str
    script: str
    reward: int
    tries: int = 1


IDLE = Case("does nothing", "true", 0)


def writes(path: str, *lines: str, end: str = "\\n") -> str:
    """A script that writes these lines, none of which may hold an apostrophe."""
    text = "\\n".join(lines) + end if lines else ""
    return f"printf '{text}' > {path}"


def around_a_list(path: str, right: Sequence[str], wrong: Sequence[str]) -> Iterator[Case]:
    """For a list in any order: its other forms, and each slip that is one step from it."""

    def case(description: str, *lines: str, reward: int = 0) -> Case:
        return Case(description, writes(path, *lines), reward)

    first, *rest = right
    yield IDLE
    yield case("gives the right list", *right, reward=1)
    yield case("lists them in another order", *rest, first, reward=1)
    yield Case("leaves out the final newline", writes(path, *right, end=""), 1)
    yield case("writes an empty file")
    for place, item in enumerate(right):
        before, after = right[:place], right[place + 1 :]
        yield case(f"misses {item}", *before, *after)
        yield case(f"lists {wrong[0]} in place of {item}", *before, wrong[0], *after)
    for item in wrong:
        yield case(f"adds {item}", *right, item)
    yield case(f"lists {first} twice", *right, first)
    yield case(f"lists {first} again, in place of {right[-1]}", *right[:-1], first)
    yield case(f"cuts {first} short", first[:-1], *rest)
    yield case(f"writes {first}0 for {first}", f"{first}0", *rest)
