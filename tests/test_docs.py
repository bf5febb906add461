"""The manual's examples and links."""

import ast
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command

from seatrial.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "tasks/README.md", *sorted(ROOT.glob("docs/*.md"))]
# Lint's own tests run the examples in the page of rules.
each_page = pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name != "rules.md"], ids=lambda page: page.name
)
FENCE = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMANDS = get_command(app).commands


def blocks(page):
    return FENCE.findall(page.read_text("utf-8"))


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    titles = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def shell(script, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = {**os.environ, "PATH": path}
    argv = ["bash", "-e", "-c", script]
    return subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True, check=False)


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@each_page
def test_examples_parse_and_name_real_options(page):
    for language, text in blocks(page):
        if language in ("python", "toml"):
            (ast.parse if language == "python" else tomllib.loads)(text)
        for line in re.findall(
            r"^seatrial (.+?)\\?$", text if language == "sh" else "", re.MULTILINE
        ):
            name, *words = shlex.split(line, comments=True)
            known = {flag for option in COMMANDS[name].params for flag in option.opts}
            assert {word for word in words if re.fullmatch(r"-[\w-]+", word)} <= known, line


def test_the_reference_has_every_command_and_the_readme_every_page():
    assert [name for name in COMMANDS if f"`{name}" not in prose(ROOT / "docs/commands.md")] == []
    listed = prose(ROOT / "README.md")
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in listed] == []


@pytest.mark.slow
def test_the_tutorial_prints_what_it_says(any_engine, tmp_path):
    (_, files), *steps = blocks(ROOT / "docs/tutorial.md")
    folder = shell(f"{files}pwd", tmp_path).stdout.strip()
    for (_, commands), (_, expected) in zip(steps[::2], steps[1::2], strict=True):
        done = shell(commands, folder)
        assert done.returncode == ("# Exits with 1." in commands), done.stdout + done.stderr
        for line in expected.splitlines():
            assert line in done.stdout
