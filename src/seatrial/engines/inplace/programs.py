"""Which of the container's programs a trial finds on its PATH."""

import os
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

from seatrial._util.tree import Entry
from seatrial.engines.build.bases import family_of
from seatrial.engines.inplace.layers import Layer
from seatrial.engines.inplace.own_folders import PROGRAMS, PYTHON
from seatrial.engines.stand_in import official
from seatrial.engines.stand_in.installs import Install
from seatrial.engines.stand_in.packages import Installed, all_programs

# Debian's images have these, though no package does.
_UNPACKAGED = {"/usr/sbin/initctl", "/usr/sbin/policy-rc.d"}


def hiding(image: str) -> Layer:
    """Links to the image's own programs. There are none if the container has no others."""
    host = Installed()
    shown = host.programs(host.with_dependencies(official.packages_of(image)))
    has_python = family_of(image) == "python"
    if not shown or (has_python and shown | _UNPACKAGED >= set(all_programs())):
        return Layer(())
    pythons = ("python", "python3", "python{}.{}".format(*sys.version_info), "pip", "pip3")
    return Layer(_links(shown), () if has_python else tuple(f"{PYTHON}/bin/{n}" for n in pythons))


def lending(installs: Sequence[Install]) -> Layer | None:
    """Links to these packages' programs, or None unless the container has every one of them."""
    host, names = Installed(), set[str]()
    for install in installs:
        found = [name for name in map(host.find, install.requests) if name]
        if len(found) < len(install.requests):
            return None
        names |= host.with_dependencies(found, recommends=install.recommends)
    return Layer(_links(host.programs(names)))


def _links(paths: Collection[str]) -> tuple[Entry, ...]:
    return tuple(Entry(f"{PROGRAMS}/{Path(p).name}", "link", os.fsencode(p)) for p in sorted(paths))
