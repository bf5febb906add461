"""The inplace engine has no isolation, so it is only ever run in a container made for the test.

The running Python and its packages are lent to that container, read-only.
"""

import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import seatrial
from seatrial.engines.inplace.own_folders import base_packages

HERE = Path(__file__).parent
STUDENT = "1000"
SET_UP = f"""
    set -e
    chmod 755 /root  # A Python may be installed below it.
    echo /lent-libraries > /etc/ld.so.conf.d/zz-lent.conf && ldconfig
    useradd --create-home --uid {STUDENT} student
    install --directory --owner student /app /tests /solution /logs /trial
    touch /etc/seatrial-inplace
    mkdir -p /tmp/p/DEBIAN /tmp/p/usr/bin && cp /bin/true /tmp/p/usr/bin/extra
    printf 'Package: extra\\nVersion: 1\\nArchitecture: all\\n' > /tmp/p/DEBIAN/control
    dpkg-deb --build /tmp/p /tmp/extra.deb && dpkg --install /tmp/extra.deb
"""
OPEN_ENGINE = """\
from seatrial.engines.choice import choose_engine
from seatrial._util.errors import SeatrialError
from seatrial.settings import load_settings
try:
    print(choose_engine(load_settings(engine="inplace")).reason)
except SeatrialError as error:
    print(error)
"""

pytestmark = [pytest.mark.docker, pytest.mark.slow]


def python_itself():
    """The system's own Python is lent without the rest of the system."""
    if sys.base_prefix != "/usr":
        return [sys.base_prefix]
    programs = ["/usr/bin/python3", str(Path(sys.executable).resolve())]
    return [*programs, sysconfig.get_path("stdlib"), str(base_packages())]


@pytest.fixture
def inside():
    """Run a command in an unprivileged container that has opted in, and has no network."""
    packages = Path(seatrial.__file__).parents[1]
    lent = {sys.prefix, *python_itself(), str(packages), str(HERE.parents[2])}
    libraries = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}:/lent-libraries"
    volumes = [*(f"{path}:{path}" for path in lent), libraries]
    options = ["--network=none", "--pids-limit=512", "--security-opt=no-new-privileges", "--init"]
    options += [f"--volume={volume}:ro" for volume in volumes] + [f"--env=PYTHONPATH={packages}"]
    argv = ["docker", "run", "--detach", "--rm", *options, "python:3.11-slim", "sleep", "900"]
    container = subprocess.check_output(argv, text=True).strip()

    def run(*words, user=STUDENT, folder="/home/student"):
        argv = ["docker", "exec", f"--user={user}", f"--workdir={folder}", container, *words]
        done = subprocess.run(argv, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    try:
        run("sh", "-c", SET_UP, user="root", folder="/")
        yield run
    finally:
        subprocess.run(["docker", "rm", "--force", container], capture_output=True, check=True)


@pytest.mark.timeout(900)
@pytest.mark.parametrize("file", ["sandboxes_inside.py", "gate_inside.py"])
def test_in_a_container_that_opted_in(inside, file):
    options = ["-q", "-x", "-o", "cache_dir=/home/student/.pytest", "--basetemp=/home/student/work"]
    assert " passed" in inside(sys.executable, "-m", "pytest", *options, str(HERE / file))


def test_it_refuses_a_container_where_a_trial_could_do_harm(inside):
    def answer(change="true", **options):
        inside("sh", "-c", change, user="root")
        return inside(sys.executable, "-c", OPEN_ENGINE, **options)

    assert "Using the inplace engine" in answer()
    assert "As root" in answer(user="root")
    assert "Each trial would empty /app" in answer(folder="/app")
    assert "can write in /usr/local/bin" in answer("chown student /usr/local/bin")
    assert "/tests is not a folder that this user owns" in answer("chown root /tests")
    assert "/app is not a folder" in answer("rmdir /app && ln -s /home/student /app")
    assert "has opted in" in answer("chown student /etc/seatrial-inplace")
    assert "has opted in" in answer("rm /etc/seatrial-inplace")
