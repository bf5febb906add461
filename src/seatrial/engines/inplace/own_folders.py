"""The folders that the engine owns, and whether it is safe to use them here."""

import os
import posixpath
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from seatrial._util.tree import is_within, join
from seatrial.engines.protocol import EngineError, UnsupportedError

OPT_IN = Path("/etc/seatrial-inplace")
TASK_FOLDERS = ("/app", "/tests", "/solution", "/logs")
THROWAWAY = "/trial"
PYTHON, HOME, TEMPORARY = (f"{THROWAWAY}/{name}" for name in ("python", "home", "tmp"))
PROGRAMS = f"{THROWAWAY}/bin"
"""Where the container has more programs than the image, this takes the place of `SYSTEM_PATH`."""
FOLDERS = (*TASK_FOLDERS, THROWAWAY)
SYSTEM_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
IN_USE = Path(THROWAWAY, ".in-use")
"""While this file exists, whatever is in the folders is a trial's."""

# The gate's own scratch files, which must lie where every image has room for them.
_SCRATCH = "/tmp/.seatrial-"
_SET_UP = "See docs/engines.md for the set-up, or use Docker."


def require_opted_in() -> None:
    """Refuse, without touching anything, wherever a trial could harm something that matters."""
    if not (OPT_IN.is_file() and OPT_IN.lstat().st_uid == 0):
        raise EngineError(
            "The inplace engine has no isolation, so it runs only in a disposable container whose "
            f"image has opted in, as binder/Dockerfile does. Root has made no {OPT_IN} here. "
            "Use Docker or the local engine."
        )
    if not _is_in_a_container():
        raise EngineError(f"{OPT_IN} is here, but this is no container. Remove it, and use Docker.")
    if os.geteuid() == 0:
        raise EngineError("As root, a trial could change any file. Run as the image's own user.")
    mounted = [point for point, _ in _mounts()]
    for folder in map(Path, FOLDERS):
        if folder.is_symlink() or not folder.is_dir() or folder.stat().st_uid != os.geteuid():
            raise EngineError(f"{folder} is not a folder that this user owns. {_SET_UP}")
        if point := next((point for point in mounted if is_within(point, str(folder))), None):
            raise EngineError(f"{point} is a mount, and trials would empty it. Mount it elsewhere.")
    # Cheats try to change all of these, and nothing but their modes can stop that.
    for name in ("/", "/etc", "/workspace", *SYSTEM_PATH, sys.base_prefix, str(base_packages())):
        if is_open(name):
            raise EngineError(f"This user can write in {name}, so a cheat could too. {_SET_UP}")


def base_packages() -> Path:
    """Where the base Python has its pip."""
    usual = Path(sys.base_prefix, "lib", "python{}.{}".format(*sys.version_info), "site-packages")
    debians = Path(sys.base_prefix, "lib", "python3", "dist-packages")
    return debians if debians.is_dir() and not (usual / "pip").is_dir() else usual


def is_ours(path: str) -> bool:
    """By name alone."""
    path = posixpath.normpath(path)
    return path.startswith(_SCRATCH) or any(is_within(path, folder) for folder in FOLDERS)


def is_open(path: str) -> bool:
    """Whether this user could write at a path that is not the engine's, or make it."""
    real = Path(os.path.realpath(path))
    nearest = next(place for place in (real, *real.parents) if os.path.lexists(place))
    return not is_ours(str(real)) and os.access(nearest, os.W_OK)


def require_ours(path: str, *, follow: bool = True) -> None:
    """Links count as where they lead, but for one at the very end that is not to be followed."""
    parent, name = (path, "") if follow else posixpath.split(path)
    if not is_ours(real := join(os.path.realpath(parent), name)):
        raise UnsupportedError(
            f"The inplace engine keeps to {', '.join(TASK_FOLDERS)}, and {real} is outside them. "
            "Move that part of the task into /app, or use Docker."
        )


def redirected(text: str) -> str:
    """A task's own programs go into the trial's Python environment, which leads its PATH."""
    return re.sub(r"(?<![\w.])/usr/local/bin/(?!python|pip)", f"{PYTHON}/bin/", text)


def claim() -> None:
    """Start from empty folders. Files that no trial left are somebody's, and stay."""
    if os.path.lexists(IN_USE):
        _empty()
    elif stray := next((path for folder in FOLDERS for path in Path(folder).iterdir()), None):
        raise EngineError(
            f"{stray} was not made by a trial, and the next one would delete it. "
            f"Move everything out of {', '.join(FOLDERS)}."
        )
    IN_USE.touch()


def vacate() -> None:
    _empty()
    IN_USE.unlink(missing_ok=True)


def _empty() -> None:
    """With find, which follows no link and minds no depth."""

    def find(*words: str) -> subprocess.CompletedProcess[str]:
        env = {"PATH": os.pathsep.join(SYSTEM_PATH)}
        argv = ["find", *words]
        return subprocess.run(
            argv, env=env, cwd="/", capture_output=True, errors="replace", check=False
        )

    scratch = [str(path) for path in Path("/tmp").glob(".seatrial-*")]
    closed = ("-type", "d", "!", "-perm", "-u=rwx", "-execdir", "chmod", "u+rwx", "{}", ";")
    find(*FOLDERS, *scratch, *closed)
    if scratch:
        find(*scratch, "-delete")
    done = find(
        *FOLDERS, "-mindepth", "1", "!", "(", "-path", str(IN_USE), "-type", "f", ")", "-delete"
    )
    if done.returncode:
        raise EngineError(
            f"A trial's files could not be removed ({done.stderr.strip():.300}). "
            "Restart the container."
        )


def _is_in_a_container() -> bool:
    # Kubernetes, and so Binder, leaves no file of its own.
    signs = (Path("/.dockerenv"), Path("/run/.containerenv"))
    return (
        any(sign.exists() for sign in signs)
        or "KUBERNETES_SERVICE_HOST" in os.environ
        or ("/", "overlay") in _mounts()
    )


def _mounts() -> Iterator[tuple[str, str]]:
    """Each mount's place and kind."""
    for line in Path("/proc/self/mounts").read_text(errors="replace").splitlines():
        _, point, kind, *_ = line.split(" ")
        yield point, kind
