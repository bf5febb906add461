"""Which user IDs a sandbox can have."""

import os
import pwd
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_IDS_NEEDED = 65535  # Enough to reach nobody.

Ranges = tuple[tuple[int, int, int], ...]
"""Each is the first ID inside, the first ID outside, and a count."""


@dataclass(frozen=True)
class IdMap:
    uids: Ranges
    gids: Ranges

    @property
    def has_other_users(self) -> bool:
        return sum(count for _, _, count in self.uids) > 1

    def apply(self, pid: int) -> None:
        """Map the IDs of a process that has just made a user namespace."""
        if not self.has_other_users:
            Path(f"/proc/{pid}/setgroups").write_text("deny")
        for kind, ranges in (("uid", self.uids), ("gid", self.gids)):
            if self.has_other_users and os.geteuid() != 0:
                numbers = [str(number) for row in ranges for number in row]
                done = subprocess.run(
                    [f"new{kind}map", str(pid), *numbers], capture_output=True, check=False
                )
                if done.returncode:
                    raise PermissionError(0, done.stderr.decode(errors="replace").strip())
            else:
                text = "".join(f"{inside} {outside} {count}\n" for inside, outside, count in ranges)
                Path(f"/proc/{pid}/{kind}_map").write_text(text)


def candidate_maps() -> list[IdMap]:
    """The maps to try, best first. The last has one user, and needs no privilege."""
    alone = IdMap(((0, os.geteuid(), 1),), ((0, os.getegid(), 1),))
    if os.geteuid() == 0:
        return [IdMap(_own_ranges("uid"), _own_ranges("gid")), alone]
    uids, gids = _subordinate_range("uid"), _subordinate_range("gid")
    if uids and gids and shutil.which("newuidmap") and shutil.which("newgidmap"):
        return [IdMap(alone.uids + uids, alone.gids + gids), alone]
    return [alone]


def _own_ranges(kind: str) -> Ranges:
    rows = [line.split() for line in Path(f"/proc/self/{kind}_map").read_text().splitlines()]
    return tuple((int(first), int(first), int(count)) for first, _, count in rows)


def _subordinate_range(kind: str) -> Ranges:
    with suppress(OSError, KeyError, ValueError):
        names = (str(os.geteuid()), pwd.getpwuid(os.geteuid()).pw_name)
        for line in Path(f"/etc/sub{kind}").read_text().splitlines():
            owner, *numbers = line.split(":")
            if owner in names:
                first, count = map(int, numbers)
                if count >= _IDS_NEEDED:
                    return ((1, first, count),)
    return ()
