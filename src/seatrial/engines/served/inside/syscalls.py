"""The Linux calls that Python 3.11 does not wrap."""

import ctypes
import os
import struct

CLONE_NEWNS, CLONE_NEWUTS, CLONE_NEWIPC = 0x20000, 0x4000000, 0x8000000
CLONE_NEWUSER, CLONE_NEWPID, CLONE_NEWNET = 0x10000000, 0x20000000, 0x40000000
MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_BIND, MS_REC, MS_PRIVATE = 2, 4, 8, 0x1000, 0x4000, 0x40000
PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_NAME = 1, 4, 15

_PR_SET_SECCOMP, _PR_CAPBSET_DROP, _PR_SET_NO_NEW_PRIVS = 22, 24, 38
_MNT_DETACH, _AT_FDCWD, _AT_RECURSIVE, _MOUNT_SETATTR = 2, -100, 0x8000, 442
# CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID, SETUID, NET_BIND_SERVICE and SETFCAP.
_KEPT_CAPABILITIES = (0, 1, 3, 4, 5, 6, 7, 10, 31)
# For each machine: the number of pivot_root, and those of the chown family.
SYSCALL_NUMBERS = {"x86_64": (155, (92, 93, 94, 260)), "aarch64": (41, (54, 55))}

_libc = ctypes.CDLL(None, use_errno=True)


def _call(what: str, function: str, *arguments: object) -> None:
    words = [ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
    if getattr(_libc, function)(*words) == -1:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), what)


def unshare(flags: int) -> None:
    _call("making namespaces", "unshare", flags)


def prctl(option: int, value: int | bytes) -> None:
    _call("prctl", "prctl", option, value, 0, 0, 0)


def mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    names = map(os.fsencode, (source, target, kind))
    _call(f"mounting {source}", "mount", *names, flags, os.fsencode(options))


def bind_read_only(source: str, target: str) -> None:
    mount(source, target, flags=MS_BIND | MS_REC)
    attributes = struct.pack("4Q", 1, 0, 0, 0)
    arguments = (_AT_FDCWD, os.fsencode(target), _AT_RECURSIVE, attributes, len(attributes))
    _call(f"making {source} read-only", "syscall", _MOUNT_SETATTR, *arguments)


def replace_root(folder: str) -> None:
    """Make ``folder`` the root, and detach every mount outside it."""
    os.chdir(folder)
    _call("pivot_root", "syscall", SYSCALL_NUMBERS[os.uname().machine][0], b".", b".")
    _call("detaching the host's files", "umount2", b".", _MNT_DETACH)
    os.chdir("/")


def drop_capabilities(*, allow_set_id: bool) -> None:
    """Keep only what root needs in order to own files and switch users, for good.

    A set-user-ID program can regain no more than these.
    """
    with open("/proc/sys/kernel/cap_last_cap") as file:
        last = int(file.read())
    for capability in set(range(last + 1)) - set(_KEPT_CAPABILITIES):
        prctl(_PR_CAPBSET_DROP, capability)
    kept = sum(1 << capability for capability in _KEPT_CAPABILITIES)
    header = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
    _call("capset", "capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
    if not allow_set_id:
        prctl(_PR_SET_NO_NEW_PRIVS, 1)


def ignore_chown() -> None:
    """Make every chown succeed and do nothing, so that builds work with one user ID."""
    numbers = SYSCALL_NUMBERS[os.uname().machine][1]
    load_number, allow, succeed = (0x20, 0, 0, 0), (6, 0, 0, 0x7FFF0000), (6, 0, 0, 0x50000)
    jumps = [(0x15, len(numbers) - index, 0, number) for index, number in enumerate(numbers)]
    steps = [load_number, *jumps, allow, succeed]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    _call("seccomp", "prctl", _PR_SET_SECCOMP, 2, program, 0, 0)


def rename_process(name: bytes) -> None:
    """Change what ``ps`` shows, so that a task's ``pgrep python`` does not find this process."""
    prctl(PR_SET_NAME, name)
    with open("/proc/self/stat", "rb") as file:
        start, end = map(int, file.read().rpartition(b") ")[2].split()[45:47])
    ctypes.memmove(start, name.ljust(end - start, b"\0"), end - start)
