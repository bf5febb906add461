"""Fixtures for the whole suite: real engines, and small tasks made to order."""

import os
import signal
import subprocess
import sys
import textwrap
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import pytest

from seatrial._util.hashes import hash_text
from seatrial.engines.choice import choose_engine
from seatrial.settings import load_settings

from . import equipment
from .registry import private_registry, registry  # noqa: F401 - fixtures

# Chromium drops its connections when Docker adds an interface, so a parallel run keeps those far
# apart. The fast files, which have none of these marks, fill its end.
ORDER = {"browser": 3, "harbor": 0, "docker": 1, "slow": 2}
# What runs when no path, marker or name is given. `.ci/run` has the rest.
EVERYDAY = "not equipped and not thorough and not release"
USERS_SETTINGS = "ENGINE NETWORK AT_ONCE ALLOW_ENV TEMPLATES JOBS_DIR SCHEDULER".split()
PLAIN_TASK = {
    "task.toml": "",
    "instruction.md": "Write `done` to /app/out.txt.\n",
    "environment/Dockerfile": "FROM python:3.11-slim\nWORKDIR /app\n",
    "solution/solve.sh": "#!/bin/bash\necho done > /app/out.txt\n",
    "tests/test.sh": """\
        #!/bin/bash
        if grep -qx done /app/out.txt; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
    """,
}


def forbid_skip(report):
    if report.skipped and os.environ.get("SEATRIAL_FORBID_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skips are forbidden here: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return forbid_skip((yield))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Skip before any fixture runs, since one of a wider scope may open what is missing."""
    for mark in item.iter_markers():
        if lack := equipment.lack(mark.name, cache_folder(item.config)):
            pytest.skip(f"needs {lack}")


def pytest_itemcollected(item):
    for name in {"browser", "harbor"}.intersection(item.fixturenames):
        item.add_marker(name)
    if {"registry", "private_registry"}.intersection(item.fixturenames):
        item.add_marker("registry")
    if any(mark.name in equipment.MARKERS for mark in item.iter_markers()):
        item.add_marker("equipped")
    if any(mark.name in ("thorough", "release") for mark in item.iter_markers()):
        item.add_marker("slow")


def pytest_configure(config):
    if config.args_source != pytest.Config.ArgsSource.ARGS and not config.option.keyword:
        config.option.markexpr = config.option.markexpr or EVERYDAY
    # Only a test that has a registry of its own on loopback turns pulls on.
    os.environ["SEATRIAL_PULL"] = "never"
    # A shell's background jobs ignore Ctrl-C, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_xdist_auto_num_workers():
    """One more than the cores, since tests often wait for a container or a browser."""
    return min((os.cpu_count() or 1) + 1, 6)


def pytest_collection_modifyitems(items):
    """Files run in the order of `ORDER`, by the first of its marks that any of their tests has."""
    marks = defaultdict(set)
    for item in items:
        marks[item.path].update(mark.name for mark in item.iter_markers())
    items.sort(key=lambda item: next((ORDER[m] for m in ORDER if m in marks[item.path]), 4))


def cache_folder(config):
    """It keeps built layers between runs. Each worker has one, to tidy only its own leavings."""
    worker = getattr(config, "workerinput", {}).get("workerid", "master")
    return config.cache.mkdir(f"seatrial-{worker}")


@pytest.fixture(scope="session")
def suite_cache(pytestconfig):
    folder = cache_folder(pytestconfig)
    # These are filed by a task's path, and pytest's paths repeat once its own are cleared.
    for kind in ("history", "passed", "questions", "settled", "unclosed"):
        for record in folder.glob(f"checks/*/{kind}-*"):
            record.unlink()
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_settings(suite_cache):
    """Keep the user's own settings out."""
    with pytest.MonkeyPatch.context() as patch:
        for name in USERS_SETTINGS:
            patch.delenv(f"SEATRIAL_{name}", raising=False)
        # Whatever Python and Linux run the tests, they are to pass for these.
        patch.setenv("SEATRIAL_TEST_HOST_IMAGE", "python:3.11-slim debian:bookworm-slim")
        patch.setenv("SEATRIAL_CACHE_DIR", str(suite_cache))
        patch.setenv("SEATRIAL_SETTINGS", str(suite_cache / "no-settings.toml"))
        yield


@pytest.fixture(scope="session")
def engine_problems(suite_cache):
    """For each engine, why it does not work here, or None."""
    return {name: equipment.engine_problem(name, suite_cache) for name in ("docker", "local")}


@pytest.fixture
def harbor(monkeypatch):
    """The path of Harbor's real command, set up to contact nobody."""
    monkeypatch.setenv("HARBOR_TELEMETRY", "0")
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    return equipment.find_program("harbor")


@pytest.fixture(
    params=[pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("docker", "local")]
)
def engine_name(request, monkeypatch):
    """Run the test on each engine, which becomes the default one."""
    monkeypatch.setenv("SEATRIAL_ENGINE", request.param)
    return request.param


@pytest.fixture
def without_buildx(tmp_path, monkeypatch):
    """An unusable plugin hides any of the system's. Images that buildx made are not reused."""
    plugins = tmp_path / "client/cli-plugins"
    plugins.mkdir(parents=True)
    (plugins / "docker-buildx").touch()
    monkeypatch.setenv("DOCKER_CONFIG", str(plugins.parent))
    monkeypatch.setattr("seatrial.engines.docker.store.hash_text", lambda t: hash_text(f"{t}."))


@pytest.fixture(params=["buildx", "without_buildx"])
def either_builder(request):
    if request.param != "buildx":
        request.getfixturevalue(request.param)


@pytest.fixture
def any_engine(engine_problems, monkeypatch):
    """For tests that need trials but are not about engines: the faster one that works."""
    name = next((name for name in ("local", "docker") if not engine_problems[name]), None)
    if name is None:
        pytest.skip("needs Docker, or Linux user namespaces")
    monkeypatch.setenv("SEATRIAL_ENGINE", name)
    return name


@pytest.fixture
def enforces_users():
    """Call it once an engine is chosen. `local` has one user where there are no subordinate IDs."""

    def ask():
        with closing(choose_engine(load_settings()).engine) as engine:
            return engine.enforces_users

    return ask


@pytest.fixture
def make_task(tmp_path, monkeypatch):
    """Write a task that passes, but for the files given. None removes a file."""
    monkeypatch.chdir(tmp_path)

    def make(files=(), name="task"):
        for relative, content in {**PLAIN_TASK, **dict(files)}.items():
            path = tmp_path / name / relative
            if content is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                is_text = isinstance(content, str)
                path.write_bytes(textwrap.dedent(content).encode() if is_text else content)
        return tmp_path / name

    return make


@pytest.fixture
def cli(tmp_path):
    """Run the command as a user would. Whatever happens, it must show no traceback."""

    def run(*words, env=(), **options):
        done = subprocess.run(
            [sys.executable, "-m", "seatrial", *map(str, words)],
            env={**os.environ, **dict(env)},
            capture_output=True,
            text=True,
            check=False,
            **{"cwd": tmp_path, "input": "", **options},
        )
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def runs_on_host():
    """Whether a process has this text in its command line. Containers' processes show too."""

    def find(text):
        for file in Path("/proc").glob("[0-9]*/cmdline"):
            try:
                if text.encode() in file.read_bytes():
                    return True
            except OSError:
                continue
        return False

    return find
