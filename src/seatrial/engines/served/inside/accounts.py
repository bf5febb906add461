"""The sandbox's users. The C library's lookups would load code from the sandbox into PID 1."""

from typing import NamedTuple


class Account(NamedTuple):
    uid: int
    gid: int
    groups: list[int]
    home: str


def find_account(spec: str) -> Account:
    """Resolve ``user`` or ``user:group``, each a name or a number, as Docker does."""
    user, _, group = spec.partition(":")
    user = "0" if user in ("", "root") else user
    row = next((row for row in _rows("/etc/passwd", 7) if user in (row[0], row[2])), None)
    if row is None and not user.isdecimal():
        raise LookupError(f"the image has no user {user!r}. Add it with useradd in the Dockerfile")
    name, _, uid, gid, _, home, _ = row or ("", "", user, "0", "", "/", "")
    groups = _rows("/etc/group", 4)
    if group:
        gid = next((row[2] for row in groups if row[0] == group), group)
        if not gid.isdecimal():
            raise LookupError(f"the image has no group {group!r}. Add it with groupadd")
    others = [int(row[2]) for row in groups if name and not group and name in row[3].split(",")]
    return Account(int(uid), int(gid), [int(gid), *others], home)


def find_owner(spec: str) -> Account:
    """As BuildKit does for new files: a number is its own group, and an unknown name is root."""
    user, _, group = spec.partition(":")
    uid = gid = user
    if not user.isdecimal():
        uid, gid = next((row[2:4] for row in _rows("/etc/passwd", 7) if row[0] == user), ["0"] * 2)
    named = (row[2] for row in _rows("/etc/group", 4) if row[0] == group)
    gid = group if group.isdecimal() else "0" if group == "root" else next(named, gid)
    return Account(int(uid), int(gid), [], "/")


def _rows(path: str, width: int) -> list[list[str]]:
    try:
        with open(path, errors="replace") as file:
            rows = [line.split(":") for line in file.read(1 << 20).splitlines()]
    except OSError:
        return []
    ids = slice(2, min(4, width - 1))  # A user has two, and a group one.
    return [row for row in rows if len(row) == width and all(map(str.isdecimal, row[ids]))]
