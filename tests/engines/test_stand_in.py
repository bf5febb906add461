"""The host in place of an image: which programs it shows, and when it admits to being unlike it."""

import platform
from pathlib import Path

import pytest

from seatrial.engines.protocol import Command
from seatrial.engines.stand_in import official, packages
from seatrial.engines.stand_in.installs import Install, installs_in

PYTHON = "FROM python:3.11-slim\n"
DEBIAN = {"ID": "debian", "VERSION_ID": "12", "VERSION_CODENAME": "bookworm"}
UBUNTU = {"ID": "ubuntu", "ID_LIKE": "debian", "VERSION_ID": "24.04", "VERSION_CODENAME": "noble"}
FEDORA = {"ID": "fedora", "VERSION_ID": "42"}
NEEDS_GIT = pytest.mark.skipif(
    not (packages.DATABASE / "info/git.list").exists(), reason="needs Debian's package of git"
)


@pytest.fixture
def engine_name(monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "local")
    return "local"


def found(box, names):
    script = f'for name in {names}; do [ -x "$(type -P $name)" ] && echo $name; done'
    return " ".join(box.run(Command(script, timeout=60)).output.split())


@pytest.mark.local
@NEEDS_GIT
@pytest.mark.parametrize(
    ("image", "expected"),
    [
        ("debian:bookworm-slim", "awk sh perl which useradd apt-get"),
        ("python:3.11-slim", "awk sh perl which useradd apt-get openssl python3"),
        ("python:3.11", "awk sh perl which useradd apt-get openssl python3 git /usr/bin/git"),
    ],
)
def test_only_the_images_own_programs_show(start, image, expected):
    asked = "awk sh perl which useradd apt-get openssl python3 git /usr/bin/git jq sudo node"
    assert found(start(f"FROM {image}\n"), asked) == expected


@pytest.mark.local
@NEEDS_GIT
def test_a_package_shows_with_its_dependencies_from_the_step_that_installs_it(start):
    steps = "RUN ! command -v git\nARG TOOL=git\nRUN apt-get install -y --no-download $TOOL\n"
    box = start(PYTHON + steps)
    assert found(box, "git prove jq") == "git prove"  # prove is in perl, which git needs.
    assert box.call(Command("git init -q /made && apt-get check")) == 0


@pytest.mark.local
@NEEDS_GIT
def test_any_other_install_is_a_real_one(start):
    """It also replaces a file of the host's, which an ordinary user does not own."""
    control = "Package: git\\nVersion: 1\\nArchitecture: all\\nMaintainer: a\\nDescription: b\\n"
    box = start(f"""\
        {PYTHON}
        RUN mkdir -p p/DEBIAN p/usr/bin && printf '{control}' > p/DEBIAN/control
        RUN mkdir -p p/usr/lib/git-core && touch p/usr/lib/git-core/git
        RUN echo 'echo ours' > p/usr/bin/git && chmod +x p/usr/bin/git && dpkg-deb -b p git.deb
    """)
    assert "Unable to locate package git" in box.run(Command("apt-get install -y git")).output
    assert box.run(Command("apt-get install -y ./git.deb >/log 2>&1 && git")).output == "ours\n"


def test_an_alternative_leads_to_a_program_that_shows(tmp_path, monkeypatch):
    record = "Package: {}\nStatus: install ok installed\nArchitecture: all\n{}\n\n".format
    files = {
        "status": record("gawk", "Provides: awk")
        + record("mawk", "Provides: awk")
        + record("base", "Pre-Depends: gone (>= 1) | awk:any\nRecommends: gawk"),
        "info/gawk.list": "/usr/bin/gawk\n",
        "info/mawk.list": "/bin/mawk\n",
        "alternatives/awk": "auto\n/usr/bin/awk\nnawk\n/usr/bin/nawk\n\n"
        "/usr/bin/gawk\n10\n/usr/bin/gawk\n/usr/bin/mawk\n5\n\n\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(packages, "DATABASE", Path(tmp_path))
    host = packages.Installed()
    names = host.with_dependencies(["base", "mawk", "absent"])
    assert names == {"base", "mawk"}
    assert list(host.alternatives(names)) == [("awk", "/usr/bin/awk", "/usr/bin/mawk")]
    assert "gawk" in host.with_dependencies(names, recommends=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("apt-get update && apt-get install -y jq curl; rm -rf x", [(("jq", "curl"), True)]),
        (
            "A=b apt -o X=1 -qq install --no-install-recommends 'jq=1.6*' 2>&1",
            [(("jq=1.6*",), False)],
        ),
        ("/usr/bin/apt-get install \\\n  $MORE # and vim\napt-get purge git", [(("a", "b"), True)]),
        ("# apt-get install jq\npip install apt jq; xargs apt-get install < list", []),
    ],
)
def test_installs_are_read_from_a_step(text, expected):
    assert installs_in(["sh", "-c", text], {"MORE": "a b"}) == [Install(*row) for row in expected]


@pytest.mark.parametrize(
    ("host", "image", "difference"),
    [
        (DEBIAN, "python:3.11-slim", None),
        (DEBIAN, "docker.io/library/python:3.11.2-slim-bookworm@sha256:ab", None),
        (UBUNTU, "python:3.11-slim", None),
        (DEBIAN, "debian:12.5-slim", None),
        (DEBIAN, "debian:bookworm-20250520-slim", None),
        (DEBIAN, "debian", None),
        (UBUNTU, "ubuntu:24.04", None),
        (UBUNTU, "ubuntu:noble", None),
        (DEBIAN, "python:3.12-slim", "has Python 3.12, but Python 3.11.2"),
        (DEBIAN, "python:3.1-slim", "has Python 3.1, but"),
        (DEBIAN, "python:3.11.9-slim", "has Python 3.11.9, but"),
        (DEBIAN, "python:3-slim", "whichever Python is the newest"),
        (DEBIAN, "python:slim-bookworm", "whichever Python is the newest"),
        (DEBIAN, "python:3.11-slim-trixie", "is Debian trixie, but"),
        (UBUNTU, "python:3.11-slim-bookworm", "is Debian bookworm, but"),
        (FEDORA, "python:3.11-slim", "is Debian, but"),
        (DEBIAN, "debian:sid", "is Debian sid, but"),
        (DEBIAN, "ubuntu", "is Ubuntu, but"),
        (UBUNTU, "ubuntu:24.10", "is Ubuntu 24.10, but"),
        (UBUNTU, "debian:stable-slim", "is Debian, but"),
    ],
)
@pytest.mark.skipif(not Path("/etc/debian_version").exists(), reason="needs a Debian-like host")
def test_a_name_is_compared_with_the_host(monkeypatch, host, image, difference):
    monkeypatch.delenv("SEATRIAL_TEST_HOST_IMAGE", raising=False)
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: host)
    monkeypatch.setattr(platform, "python_version", lambda: "3.11.2")
    notes = official.mismatches(image)
    assert [difference in note for note in notes] == ([True] if difference else [])
    assert all(map(official.is_mismatch, notes))
