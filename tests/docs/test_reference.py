"""The manual's links lead somewhere, and its reference is complete."""

import re
import tomllib
from dataclasses import fields
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel
from typer.main import get_command

from seatrial.agents import AGENTS
from seatrial.cli import app
from seatrial.gate.checks.cheats.catalogue import CHEATS
from seatrial.settings import Settings
from seatrial.task.seatrial_toml.tables import Expectations

ROOT = Path(__file__).parents[2]
DOCS = sorted(ROOT.glob("docs/*.md"))
COMMANDS = get_command(app).commands


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", (ROOT / page).read_text("utf-8"))


def anchors(page):
    titles = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def section(page, title):
    return re.search(rf"(?ms)^#+ {title}\n(.*?)(^#|\Z)", prose(page))[1]


def first_column(table):
    """The names in code that the rows begin with, up to any colon."""
    cells = re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)
    return [name for cell in cells for name in re.findall(r"`([\w-]+)[^`]*`", cell)]


def flags(text):
    return set(re.findall(r"`(--?[a-z][\w-]*)", text))


def keys_of(kind):
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        for key, field in kind.model_fields.items():
            yield key
            yield from keys_of(field.annotation)
    for part in get_args(kind):
        yield from keys_of(part)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "tasks/README.md", *DOCS], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in DOCS if f"(docs/{page.name})" not in prose("README.md")] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_given_with_its_options_and_no_others(name):
    commands = section("docs/commands.md", "Every command")
    row = re.search(rf"^\| `{name}[ `].*\|(.*)\|$", commands, re.MULTILINE)
    assert row, f"Add a row for `{name}` to docs/commands.md."
    shared = re.search(r"\*trial options\*.*", commands)[0]
    written = flags(row[1].replace("trial options", shared))
    options = [option for option in COMMANDS[name].params if not getattr(option, "hidden", False)]
    taken = {flag for option in options for flag in option.opts if flag[0] == "-"}
    assert written == taken, f"For `{name}` in docs/commands.md, give just {sorted(taken)}."


def test_every_agent_is_listed():
    assert set(first_column(section("docs/running.md", "Agents"))) == set(AGENTS.names())


def test_every_setting_is_listed_with_its_variable():
    rows = re.findall(r"^\| `(\w+)` \| `(SEATRIAL_\w+)`", prose("docs/settings.md"), re.MULTILINE)
    names = {field.name for field in fields(Settings)} - {"chosen", "named_folders"}
    assert set(rows) == {(name, f"SEATRIAL_{name.upper()}") for name in names}


def test_every_key_of_seatrial_toml_is_explained():
    quoted = re.findall(r"`\[*(?:\w+\.)?(\w+)\]*`", prose("docs/seatrial-toml.md"))
    assert set(keys_of(Expectations)) - set(quoted) == set()


def test_every_cheat_is_listed():
    table = section("docs/checks.md", "Cheats").partition("| Finding |")[0]
    assert sorted(first_column(table)) == sorted(CHEATS.names())


def test_the_picture_has_the_layers_that_are_enforced():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    layers = project["tool"]["importlinter"]["contracts"][0]["layers"]
    drawn = re.findall(r"│ (\S.*?)  ", (ROOT / "docs/architecture.md").read_text("utf-8"))
    assert drawn == [layer.replace(" |", ",") for layer in layers]


def test_the_architecture_names_only_files_that_exist():
    text = prose("docs/architecture.md")
    named = set(re.findall(r"`([\w/]+/\w+\.(?:py|ts))`", text))
    named -= set(re.findall(r"Save this as `(.+?)`", text))
    places = [ROOT, ROOT / "src/seatrial"]
    assert [name for name in named if not any((top / name).exists() for top in places)] == []
