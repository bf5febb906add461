"""Assembling a sandbox's file system."""

import os
from contextlib import chdir

from seatrial.engines.served.inside import syscalls
from seatrial.engines.served.inside.syscalls import MS_BIND, MS_NODEV, MS_NOEXEC, MS_NOSUID, mount
from seatrial.engines.served.inside.wire import Message

# An overlay cannot see through mounts, so the host's /usr gets an overlay of its own.
PARTS = {"root": "/", "usr": "/usr"}

_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
_DEVICE_LINKS = {
    "fd": "/proc/self/fd",
    "stdin": "/proc/self/fd/0",
    "stdout": "/proc/self/fd/1",
    "stderr": "/proc/self/fd/2",
    "ptmx": "pts/ptmx",
}


def enter_root(plan: Message) -> dict[str, int]:
    """Mount the layers and move into them. Return the untouched image, open, by mount point.

    The plan's paths are relative to its ``home``.
    """
    root, parts = _mount_scratch(plan), PARTS if plan["on_host"] else {"root": "/"}
    untouched = {point: _mount_part(plan, part, root + point) for part, point in parts.items()}
    for source, target in plan["binds"]:
        syscalls.bind_read_only(source, root + target)
    _mount_proc(f"{root}/proc", own_network=not plan["host_network"])
    _mount_dev(f"{root}/dev")
    syscalls.replace_root(root)
    for path, text in plan["files"].items():
        _mount_file(path, text, read_only=path in plan["read_only"])
    for path in plan["read_only"]:
        if path not in plan["files"]:
            syscalls.bind_read_only(path, path)
    return untouched


def enter_layers(plan: Message) -> None:
    """Move into a pulled image's layers, with nothing else mounted and nothing left open."""
    root = _mount_scratch(plan)
    os.close(_mount_part(plan, "root", root))
    syscalls.replace_root(root)


def _mount_scratch(plan: Message) -> str:
    """Return the folder for the new root."""
    mount("none", "/", flags=syscalls.MS_REC | syscalls.MS_PRIVATE)
    os.chdir(plan["home"])
    mount("tmpfs", plan["scratch"], "tmpfs", options=f"size={plan['storage_mb']}m,mode=755")
    return _new_folder(f"{plan['scratch']}/merged")


def _new_folder(path: str) -> str:
    os.makedirs(path)
    return path


def _mount_part(plan: Message, part: str, target: str) -> int:
    scratch, writable = plan["scratch"], plan["draft"] or plan["scratch"]
    lower = [f"{layer}/{part}" for layer in reversed(plan["layers"])]
    lower.append("/usr" if part == "usr" else _new_folder(f"{scratch}/empty"))
    upper, work = _new_folder(f"{writable}/{part}"), _new_folder(f"{writable}/work/{part}")
    view, links = (_new_folder(f"{scratch}/{name}/{part}") for name in ("untouched", "links"))
    # Short links keep the options within a page, and free of the cache path's commas and colons.
    numbered = {str(number): folder for number, folder in enumerate(lower)}
    for name, folder in {**numbered, "upper": upper, "work": work}.items():
        os.symlink(os.path.abspath(folder), f"{links}/{name}")
    common = f"userxattr,lowerdir={':'.join(numbered)}"
    target, view = os.path.abspath(target), os.path.abspath(view)
    with chdir(links):
        # Without volatile, unmounting syncs the whole disk.
        mount("overlay", target, "overlay", 0, f"{common},upperdir=upper,workdir=work,volatile")
        if plan["layers"]:  # Else the first is being unpacked, and there is nothing to view.
            mount("overlay", view, "overlay", options=common)
    return os.open(view, os.O_RDONLY | os.O_DIRECTORY)


def _mount_file(path: str, text: str, *, read_only: bool) -> None:
    """As under Docker, it cannot be replaced, and no build step's change stays."""
    _write("/dev/file", text)
    if read_only:
        syscalls.bind_read_only("/dev/file", path)
    else:
        mount("/dev/file", path, flags=MS_BIND)
    os.unlink("/dev/file")


def _mount_proc(proc: str, *, own_network: bool) -> None:
    mount("proc", proc, "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC)
    # As under Docker. Both settings belong to the new namespaces, not to the host.
    _write(f"{proc}/sys/user/max_user_namespaces", "0")
    if own_network:
        _write(f"{proc}/sys/net/ipv4/ip_unprivileged_port_start", "0")
    # When the host's root starts a sandbox, these entries would obey the sandbox's root.
    for entry in list(os.scandir(proc)):
        if not entry.name.isdecimal() and not entry.is_symlink():
            syscalls.bind_read_only(entry.path, entry.path)


def _mount_dev(dev: str) -> None:
    mount("tmpfs", dev, "tmpfs", MS_NOSUID, "size=64m,mode=755")
    for name in _DEVICES:
        _write(f"{dev}/{name}", "")
        syscalls.bind_read_only(f"/dev/{name}", f"{dev}/{name}")
    for name, target in _DEVICE_LINKS.items():
        os.symlink(target, f"{dev}/{name}")
    mount("devpts", _new_folder(f"{dev}/pts"), "devpts", options="newinstance,ptmxmode=666")
    mount("tmpfs", _new_folder(f"{dev}/shm"), "tmpfs", MS_NOSUID | MS_NODEV, "size=64m")


def _write(path: str, text: str) -> None:
    with open(path, "w") as file:
        file.write(text)
