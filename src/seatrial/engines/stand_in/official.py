"""What an official image's name promises, and whether the host keeps that promise."""

import os
import platform
import re
import sys
from contextlib import suppress
from pathlib import Path

from seatrial.engines.build.bases import family_of, tag_of

# These and their dependencies are debian:*-slim, by its rootfs.manifest for bookworm and trixie.
_DEBIAN = """
    apt base-files base-passwd bash bsdutils coreutils dash debconf debianutils diffutils dpkg
    e2fsprogs findutils grep gzip hostname init-system-helpers libc-bin libpam-runtime login mawk
    mount ncurses-base ncurses-bin passwd perl-base sed sysvinit-utils tar tzdata util-linux
""".split()
_UBUNTU = ["procps", "sensible-utils"]
_PYTHON_SLIM = ["ca-certificates", "netbase"]
# A Python image that is not slim is built on buildpack-deps. Its libraries are left out here.
_BUILD_TOOLS = ["curl", "g++", "gcc", "git", "make", "wget"]
_MORE_BUILD_TOOLS = """
    autoconf automake bzip2 default-libmysqlclient-dev dpkg-dev file gnupg imagemagick
    libcurl4-openssl-dev libglib2.0-dev libkrb5-dev libpq-dev libtool libxml2-dev libxslt1-dev
    mercurial openssh-client patch procps sq subversion unzip xz-utils
""".split()

_VERSION = re.compile(r"\d+(\.\d+)*([a-z]+\d+)?")
# Parts of a tag that name no release: a variant, a tag that moves, or a snapshot's date.
_NO_RELEASE = re.compile(r"|slim|backports|latest|stable|rolling|rc|\d{8}(\.\d+)?")
_MAY_DIFFER = "The real image may give another result."
_TESTS_IMAGE = "SEATRIAL_TEST_HOST_IMAGE"


def packages_of(image: str) -> tuple[str, ...]:
    """With their dependencies, they give the image its programs."""
    if family_of(image) != "python":
        return (*_DEBIAN, *(_UBUNTU if _is_ubuntu(image) else ()))
    tools = () if _is_slim(image) else (*_BUILD_TOOLS, *_MORE_BUILD_TOOLS)
    return (*_DEBIAN, *_PYTHON_SLIM, *tools)


def mismatches(image: str) -> tuple[str, ...]:
    """A note for the image, if the host is known to differ from it."""
    # The project's own tests name one image, and are run on any Python.
    if image in os.environ.get(_TESTS_IMAGE, "").split():
        return ()
    words = [word for word in tag_of(image).split("-") if not _NO_RELEASE.fullmatch(word)]
    if family_of(image) == "python":
        version = words.pop(0) if words and _VERSION.fullmatch(words[0]) else ""
        found = _other_python(version) or _other_debian(words) or _lacking_tools(image)
    else:
        found = _other_system("ubuntu" if _is_ubuntu(image) else "debian", words)
    return (f"{image} {found}. {_MAY_DIFFER}",) if found else ()


def is_mismatch(note: str) -> bool:
    return note.endswith(_MAY_DIFFER)


def how_to_be_sure(*, can_pull: bool) -> str:
    """The ways to a true answer. ``can_pull`` is whether the engine ever has real images."""
    pull = ", or let Seatrial pull the image (with a registry in reach, and no SEATRIAL_PULL=never)"
    python = "python:{}.{}-slim".format(*sys.version_info)
    like = "" if mismatches(python) else f" This machine can stand in for FROM {python}."
    return f"For a true answer, check the task on Docker{pull if can_pull else ''}.{like}"


def _other_python(named: str) -> str | None:
    ours = platform.python_version()
    if "." not in named:
        return f"has whichever Python is the newest, but Python {ours} stood in for it"
    if f"{ours}.".startswith(f"{named}."):
        return None
    return f"has Python {named}, but Python {ours} stood in for it"


def _other_debian(release: list[str]) -> str | None:
    """With no release named, the tag moves from one to the next, so any of the family will do."""
    host = _host()
    if not release and "debian" in f"{host.get('ID')} {host.get('ID_LIKE')}".split():
        return None
    return _other_system("debian", release)


def _other_system(system: str, release: list[str]) -> str | None:
    host = _host()
    names = {host.get("VERSION_CODENAME"), host.get("VERSION_ID")}
    # Debian's point releases, such as 12.5, are all version 12.
    if host.get("ID") == system and all(names & {word, word.partition(".")[0]} for word in release):
        return None
    named = " ".join([system.capitalize(), *release])
    return f"is {named}, but {host.get('PRETTY_NAME', 'another Linux')} stood in for it"


def _lacking_tools(image: str) -> str | None:
    lacking = [name for name in _BUILD_TOOLS if not Path("/usr/bin", name).exists()]
    if lacking and not _is_slim(image):
        return f"has {', '.join(lacking)}, but a machine without that stood in for it"
    return None


def _host() -> dict[str, str]:
    with suppress(OSError):
        return platform.freedesktop_os_release()
    return {}


def _is_slim(image: str) -> bool:
    return "slim" in tag_of(image).split("-")


def _is_ubuntu(image: str) -> bool:
    return re.split("[:@]", image)[0].endswith("ubuntu")
