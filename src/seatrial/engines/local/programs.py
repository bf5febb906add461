"""Which of the host's programs a stand-in shows.

dpkg is told of only the packages that are shown, so apt really installs any other, as in Docker.
"""

import os
import stat
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from seatrial._util.tree import Entry, placed, read_tree
from seatrial.engines.local.host import make_folder
from seatrial.engines.served.sandbox import ServedSandbox
from seatrial.engines.stand_in.installs import Install
from seatrial.engines.stand_in.packages import DATABASE, Installed, all_programs, read_status

_OWN_FILES = Path(__file__).with_name("own_files.sh")
_WHITEOUT = os.makedev(0, 0)  # Any user may make this device, which hides what lies below it.
# The host's hooks would call programs that are hidden.
_APT_HOOKS = """
    AptCli::Hooks APT::Install::Post-Invoke-Success APT::Install::Pre-Invoke
    APT::Update::Post-Invoke APT::Update::Post-Invoke-Success APT::Update::Pre-Invoke
    DPkg::Post-Invoke DPkg::Pre-Install-Pkgs DPkg::Pre-Invoke
""".split()


def write_hiding(layer: Path, packages: Sequence[str], *, keep_python: bool) -> None:
    """Hide every program but those of these packages and their dependencies."""
    for part in ("root", "usr"):
        make_folder(layer, part)
    host = Installed()
    if not host.packages:
        return  # Such a host is unlike any image that it stands in for, and results say so.
    names = host.with_dependencies(packages)
    shown = host.programs(names)
    if keep_python:
        shown.add("{}/bin/python{}.{}".format(Path(sys.base_prefix).resolve(), *sys.version_info))
    for path in map(Path, set(all_programs()) - shown):
        os.mknod(make_folder(layer, str(path.parent)[1:]) / path.name, stat.S_IFCHR, _WHITEOUT)
    for entry in (*_apt_settings(), *_records(host, names, {})):
        path = make_folder(layer, f"root{Path(entry.path).parent}") / Path(entry.path).name
        if entry.kind == "link":
            path.symlink_to(os.fsdecode(entry.data))
        else:
            path.write_bytes(entry.data)
            path.chmod(entry.mode)


def lend(sandbox: ServedSandbox, installs: Sequence[Install]) -> None:
    """Install from the host those packages that it has, so that apt need not download them."""
    host = Installed()
    before = {name: _text(sandbox, DATABASE / name) for name in ("status", "diversions")}
    present = read_status(before["status"])
    # Where apt has brought another version, the host's packages may not fit beside it.
    newer = {n for n, p in present.items() if not host.find(f"{n}={p.version}")}
    names: set[str] = set()
    for install in installs:
        for name in filter(None, map(host.find, install.requests)):
            needed = host.with_dependencies([name], beside=present)
            if install.recommends:
                added = needed - present.keys()
                needed |= host.with_dependencies(added, beside=present, recommends=True)
            if not needed & newer:
                names |= needed - present.keys()
    if names:
        sandbox.put([*_copies(host.programs(names)), *_records(host, names, before)])


def _apt_settings() -> Iterator[Entry]:
    lines = [f"#clear {hook};" for hook in _APT_HOOKS]
    lines.append('APT::Get::Upgrade "false";')  # What the host has lent is as good as installed.
    if os.geteuid() != 0:
        yield Entry(f"/etc/apt/{_OWN_FILES.name}", data=_OWN_FILES.read_bytes())
        lines.append(f'DPkg::Pre-Install-Pkgs {{"sh /etc/apt/{_OWN_FILES.name}";}};')
    yield Entry("/etc/apt/apt.conf.d/zz-stand-in", data="\n".join([*lines, ""]).encode())


def _records(host: Installed, names: Collection[str], before: dict[str, str]) -> Iterator[Entry]:
    for name, text in host.records(names).items():
        yield Entry(str(DATABASE / name), data=(before.get(name, "") + text).encode())
    yield from _copies([str(file) for file in host.own_records(names)])
    for name, _, target in host.alternatives(names):
        yield Entry(f"/etc/alternatives/{name}", "link", os.fsencode(target))


def _copies(paths: Collection[str]) -> Iterator[Entry]:
    for path in sorted(paths):
        with suppress(OSError):  # Some are only for root to read.
            if Path(path).is_symlink():
                yield Entry(path, "link", bytes(Path(path).readlink()))
            else:
                yield from placed(read_tree(path), path)


def _text(sandbox: ServedSandbox, file: Path) -> str:
    return b"".join(entry.data for entry in sandbox.get(str(file)) or ()).decode(errors="replace")
