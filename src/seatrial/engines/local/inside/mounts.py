"""Assembling a sandbox's file system."""

import os

from seatrial.engines.served.inside import syscalls
from seatrial.engines.served.inside.syscalls import MS_NODEV, MS_NOEXEC, MS_NOSUID, mount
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

    The plan's paths are relative to its ``home``. That keeps the overlay options short, and free
    of any comma or colon in the cache's path.
    """
    mount("none", "/", flags=syscalls.MS_REC | syscalls.MS_PRIVATE)
    os.chdir(plan["home"])
    scratch = plan["scratch"]
    mount("tmpfs", scratch, "tmpfs", options=f"size={plan['storage_mb']}m,mode=755")
    root = _new_folder(f"{scratch}/merged")
    untouched = {point: _mount_part(plan, part, root + point) for part, point in PARTS.items()}
    for source, target in plan["binds"]:
        syscalls.bind_read_only(source, root + target)
    _mount_proc(f"{root}/proc", own_network=not plan["host_network"])
    _mount_dev(f"{root}/dev")
    syscalls.replace_root(root)
    return untouched


def _new_folder(path: str) -> str:
    os.makedirs(path)
    return path


def _mount_part(plan: Message, part: str, target: str) -> int:
    scratch, writable = plan["scratch"], plan["draft"] or plan["scratch"]
    lower = [f"{layer}/{part}" for layer in reversed(plan["layers"])]
    lower.append("/usr" if part == "usr" else _new_folder(f"{scratch}/empty"))
    common = f"userxattr,lowerdir={':'.join(lower)}"
    upper, work = _new_folder(f"{writable}/{part}"), _new_folder(f"{writable}/work/{part}")
    # Without volatile, unmounting syncs the whole disk.
    mount("overlay", target, "overlay", 0, f"{common},upperdir={upper},workdir={work},volatile")
    view = _new_folder(f"{scratch}/untouched/{part}")
    mount("overlay", view, "overlay", options=common)
    return os.open(view, os.O_RDONLY | os.O_DIRECTORY)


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
