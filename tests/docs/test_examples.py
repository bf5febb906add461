"""The manual's examples. "Writing the manual", in docs/architecture.md, gives the conventions."""

import ast
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import textwrap
import tomllib
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml
from typer.main import get_command
from typer.testing import CliRunner

from seatrial._util.registry import Registry
from seatrial.batch.grid import read_grid
from seatrial.cli import app
from seatrial.settings import load_settings
from seatrial.task.compose import demands_of
from seatrial.task.config_file import read_config, unknown_keys
from seatrial.task.rubric_file import read_rubric
from seatrial.task.scaffold import list_templates
from seatrial.task.seatrial_toml.file import read_expectations

ROOT = Path(__file__).parents[2]
TUTORIAL = ROOT / "docs/tutorial.md"
PAGES = [
    ROOT / "README.md",
    ROOT / "tasks/README.md",
    ROOT / "notebooks/course/teachers.md",
    *sorted(ROOT.glob("docs/*.md")),
]
FENCE = re.compile(
    r"^(?: *<!-- (?P<mark>[^\n]*) -->\n\n?)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^(?P=indent)```\n"
    r"(?:\n```output\n(?P<output>.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)
MARK = re.compile(
    r"Not run: (a paid model|a server|an install)\b.*"
    r"|Run by (?P<test>tests/\S+\.py|\.ci/run)"
)
COMMANDS = get_command(app).commands


class Example(NamedTuple):
    language: str
    text: str
    mark: str | None
    output: str

    @property
    def file(self):
        """The file that its first line names, if any."""
        found = re.match(r"# In (\S+)\n", self.text)
        return found and Path(found[1])

    @property
    def runs(self):
        if self.mark:
            return False
        return len(self.file.parts) > 1 if self.file else self.language != "text"


def examples(page):
    return [
        Example(m["language"], textwrap.dedent(m["text"]), m["mark"], m["output"] or "")
        for m in FENCE.finditer(page.read_text("utf-8"))
    ]


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def load_file(file):
    """Read an example with whatever reads such a file in earnest."""
    match file.name:
        case "seatrial.toml":
            read_expectations(file)
        case "rubric.toml":
            read_rubric(file)
        case "task.toml":
            assert unknown_keys(file.parent, read_config(file.parent)) == []
        case "template.toml":
            file.with_name("task.toml").touch()
            found = {t.name: t for t in list_templates([file.parent.parent])}
            assert found[file.parent.name].description
        case "settings.toml":
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("SEATRIAL_SETTINGS", str(file))
                load_settings()
        case "docker-compose.yaml":
            assert yaml.safe_load(file.read_text())["services"]
            assert not demands_of(file.parent, file.parent).outside
        case ".pre-commit-config.yaml":
            (hook,) = yaml.safe_load(file.read_text())["repos"][0]["hooks"]
            offered = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
            assert hook["id"] in [each["id"] for each in offered]
        case "pyproject.toml":
            (file.parent / "mine-1.dist-info").mkdir()
            (file.parent / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
            ((group, entries),) = tomllib.loads(file.read_text())["project"]["entry-points"].items()
            lines = [f"[{group}]", *(f"{name} = {value}" for name, value in entries.items())]
            (file.parent / "mine-1.dist-info/entry_points.txt").write_text("\n".join(lines))
            with pytest.MonkeyPatch.context() as patch:
                patch.syspath_prepend(file.parent)
                assert Registry("engine", {}).names() == list(entries)
        case "grid.yaml":
            assert len(read_grid(file, {"agent": "oracle", "k": 1})) > 1
        case _:
            assert file.suffix == ".py", f"Nothing here reads {file.name}."
            ast.parse(file.read_text())


def parse_shell(script):
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)
    for line in re.findall(r"\bseatrial ([a-z].*)", script.replace("\\\n", "")):
        name, *words = shlex.split(line, comments=True)
        known = {flag for option in COMMANDS[name].params for flag in option.opts}
        assert {word for word in words if re.fullmatch(r"-[\w-]+", word)} <= known, line


@each_page([page for page in PAGES if examples(page)])
def test_each_example_parses_and_each_file_loads(page, tmp_path):
    for number, example in enumerate(examples(page)):
        if example.mark:
            reason = MARK.fullmatch(example.mark)
            assert reason, example.mark
            assert not reason["test"] or (ROOT / reason["test"]).is_file()
        if example.language == "sh":
            parse_shell(example.text)
        elif example.language == "python":
            ast.parse(example.text)
        elif example.language == "yaml" and example.mark:
            yaml.safe_load(example.text)
        elif example.language in ("toml", "yaml"):
            assert example.file, f"Begin this with `# In FILE`:\n{example.text}"
            file = tmp_path / str(number) / example.file.name
            file.parent.mkdir()
            file.write_text(example.text)
            load_file(file)
        else:
            assert example.language in ("text", "ipython"), example


class Reader:
    """Pastes a page's examples, one after another."""

    def __init__(self, scratch):
        self._scratch = scratch
        self._names = {}

    def follow(self, page):
        for example in filter(lambda example: example.runs, examples(page)):
            if example.file:
                self._add_to_file(example)
            elif example.language == "python":
                exec(compile(example.text, page.name, "exec"), self._names)
            elif example.language == "ipython":
                argv = [sys.executable, "-m", "IPython", "--ext=seatrial", "-c", example.text]
                subprocess.run(argv, check=True)
            else:
                printed = self._shell(example.text)
                for line in example.output.splitlines():
                    assert line.strip() in printed

    def _add_to_file(self, example):
        with example.file.open("a") as file:
            file.write(f"\n{example.text}")
        load_file(example.file.absolute())

    def _shell(self, text):
        # Any line must succeed, unless its comment says how it ends.
        script = re.sub(
            r"^(\S.*?) +# .*Exits with (\d).*",
            r"got=0; \1 || got=$?; test $got = \2",
            text,
            flags=re.MULTILINE,
        )
        log, place = self._scratch / "log", self._scratch / "place"
        stand_in = Path(__file__).with_name("seatrial.sh").read_text()
        variables = {**os.environ, "CALL": str(self._scratch), "PYTHON": sys.executable}
        ours, theirs = socket.socketpair()
        with ours, theirs, log.open("w") as output:
            bash = subprocess.Popen(
                ["bash", "-ec", f'{stand_in}{script}pwd >"$CALL/place"'],
                env={**variables, "LINE": str(theirs.fileno())},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[theirs.fileno()],
            )
            theirs.close()
            while ours.recv(1):
                ours.sendall(b"%d\n" % self._call())
        assert bash.wait() == 0, text + log.read_text()
        os.chdir(place.read_text().strip())
        print(text + log.read_text())
        return log.read_text()

    def _call(self):
        words, pairs = (
            (self._scratch / name).read_text().split("\0")[:-1] for name in ("words", "variables")
        )
        variables = dict(pair.split("=", 1) for pair in pairs)
        with chdir(variables["PWD"]):
            done = CliRunner().invoke(app, words, env=variables, catch_exceptions=False)
        (self._scratch / "stdout").write_text(done.stdout)
        (self._scratch / "stderr").write_text(done.stderr)
        return done.exit_code


@pytest.fixture(scope="module")
def after_the_tutorial(tmp_path_factory, engine_problems):
    """The part of a clone that examples use, with what the tutorial leaves in it."""
    engine = next((name for name in ("local", "docker") if not engine_problems[name]), None)
    if engine is None:
        pytest.skip("needs Docker, or Linux user namespaces")
    top = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "tasks", top / "clone/tasks")
    with pytest.MonkeyPatch.context() as patch, socket.socket() as deaf:
        # An example that calls a model by mistake is refused, and costs nothing.
        deaf.bind(("127.0.0.1", 0))
        patch.setenv("SEATRIAL_BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        patch.setenv("SEATRIAL_ENGINE", engine)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("IPYTHONDIR", str(top / "ipython"))
        patch.chdir(top / "clone")
        commit = "git -c user.name=Test -c user.email=test@example.invalid commit -qm Start"
        clone = f"git init -q && git add . && {commit} && git update-ref refs/remotes/origin/main @"
        subprocess.run(["bash", "-c", clone], check=True)
        Reader(top).follow(TUTORIAL)
        shutil.copytree(top / "clone", top / "saved")
        yield top


@pytest.mark.thorough
@each_page([page for page in PAGES if page != TUTORIAL and any(e.runs for e in examples(page))])
def test_a_page_can_be_followed_after_the_tutorial(page, after_the_tutorial):
    # The path stays the same, since jobs and the cache record it.
    clone = after_the_tutorial / "clone"
    shutil.rmtree(clone)
    shutil.copytree(after_the_tutorial / "saved", clone)
    os.chdir(clone)

    Reader(after_the_tutorial).follow(page)

    # A trial that goes wrong raises nothing.
    assert [file.read_text() for file in clone.rglob("exception.txt")] == []
