"""The one kind of error that users are meant to see."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches


class SeatrialError(Exception):
    """A problem that the user can act on. Its text names the thing, the cause and the next step."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows these lines in place of a traceback.
        return [f"{type(self).__name__}: {self}"]


def unknown_choice(
    what: str, given: str, choices: Iterable[str], instead_of_listing: str = ""
) -> SeatrialError:
    """The error for a name that is not among the valid ones."""
    names = list(choices)
    close = get_close_matches(given, names, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    listing = instead_of_listing or f"Choose from: {', '.join(names)}."
    return SeatrialError(f"There is no {what} {given!r}.{guess} {listing}")


def describe_os_error(error: OSError) -> str:
    """An operating system error as a message, without its number."""
    cause = error.strerror or str(error)
    return f"{error.filename}: {cause}." if error.filename else f"{cause}."


def advice_on(error: OSError, otherwise: str) -> str:
    """The next step after a write failed. On a full disk, it is not about the path."""
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    return "Free some space on that disk, and try again." if is_full else otherwise
