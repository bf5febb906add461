"""An open engine, and short ways to build on it and start sandboxes."""

import subprocess
import sys
import textwrap
import time
from contextlib import ExitStack, closing
from functools import cache

import pytest

from seatrial._util.cancel import Cancel
from seatrial.engines.choice import choose_engine
from seatrial.engines.protocol import ImageSource, SandboxOptions
from seatrial.settings import load_settings

BASE = "FROM debian:bookworm-slim\n"

CLIENT = """\
import sys
from pathlib import Path
from seatrial._util.cancel import Cancel
from seatrial.engines.choice import choose_engine
from seatrial.engines.protocol import Command, ImageSource, SandboxOptions
from seatrial.settings import load_settings

engine = choose_engine(load_settings()).engine
image = engine.build(ImageSource(Path(), "debian:bookworm-slim"), Cancel())
box = engine.start(image, SandboxOptions())
"""


@pytest.fixture(scope="module")
def open_engine():
    """Each engine is opened once for a module, as it is once for a job."""
    with ExitStack() as stack:

        @cache
        def by_name(name):
            choice = choose_engine(load_settings(engine=name))
            return stack.enter_context(closing(choice.engine))

        yield by_name


@pytest.fixture
def engine(engine_name, open_engine):
    return open_engine(engine_name)


@pytest.fixture
def new_engine(engine_name):
    """Open an engine for this test alone, with the settings given."""
    with ExitStack() as stack:
        yield lambda **given: stack.enter_context(
            closing(choose_engine(load_settings(**given)).engine)
        )


@pytest.fixture
def context(tmp_path):
    """A build context with the same modes under any umask. A file may be (content, mode)."""

    def write(dockerfile, files=()):
        folder = tmp_path / "context"
        for name, content in {"Dockerfile": textwrap.dedent(dockerfile), **dict(files)}.items():
            data, mode = content if isinstance(content, tuple) else (content, 0o644)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
            (folder / name).chmod(mode)
        for path in (folder, *folder.rglob("*/")):
            if path.is_dir():
                path.chmod(0o755)
        return folder

    return write


@pytest.fixture
def build(engine, context):
    def run(dockerfile, files=(), timeout=120):
        return engine.build(ImageSource(context(dockerfile, files), timeout=timeout), Cancel())

    return run


@pytest.fixture
def start(engine, build):
    with ExitStack() as stack:

        def run(dockerfile=BASE, files=(), **options):
            sandbox = engine.start(build(dockerfile, files), SandboxOptions(**options))
            return stack.enter_context(closing(sandbox))

        yield run


@pytest.fixture
def box(start):
    return start()


@pytest.fixture
def client(engine_name):
    """Start another Python process, in which the code given has a sandbox named ``box``."""
    with ExitStack() as stack:

        def run(code, **options):
            argv = [sys.executable, "-c", CLIENT + textwrap.dedent(code)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            process = stack.enter_context(subprocess.Popen(argv, **{**pipes, **options}))
            stack.callback(process.kill)
            return process

        yield run


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 30
        while not (outcome := condition()) and time.monotonic() < deadline:
            time.sleep(0.02)
        return outcome

    return wait
