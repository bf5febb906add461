"""The public surface is what ``listing.txt`` says. A release may add to it, and never take away."""

import inspect
import json
import re
from collections.abc import Mapping
from dataclasses import fields
from functools import reduce
from pathlib import Path
from types import NoneType
from typing import get_args, get_type_hints

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import seatrial as st
from seatrial import outcomes, widgets
from seatrial.batch.differences import NotebookChange
from seatrial.batch.results import RunResult
from seatrial.batch.table import run_data
from seatrial.batch.verify import Verified, verified_data
from seatrial.cli import app
from seatrial.gate.results import Check, Evidence
from seatrial.jobs.regrade.run import Regraded, Regrading
from seatrial.lab.extension import ROUTES
from seatrial.settings import Settings
from seatrial.views.gate import gate_data
from seatrial.views.harden import hardening_data
from seatrial.views.job import job_data
from seatrial.views.loosen import loosening_data
from seatrial.views.regrade import regrading_data
from seatrial.views.strengthen import strengthening_data

LISTING = Path(__file__).with_name("listing.txt")
MANUAL = Path(__file__).parents[2] / "docs/python.md"
SOURCE = Path(st.__file__).parent
# The keys below these are the user's names, and not ours.
FREE_KEYS = "checklist counts errors means pass_at_k pass_hat_k reasons rewards".split()
COMMANDS_WITH_JSON = (
    "audit task --no-trials --job job",
    "calibrate job",
    "compare job --condition none --condition idle",
    "course lessons",
    "grade job",
    "lint task",
    "new made",
    "new --list",
    "outcomes job --outcome tone",
    "report job",
    "review job",
    "stats job",
)


def signature(name, function):
    whole = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in whole.parameters.values() if p.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def callables():
    """Each public name and thing, with the function that takes its arguments if users call it."""
    for module in (st, outcomes, widgets):
        for name in module.__all__:
            thing, title = getattr(module, name), f"{module.__name__}.{name}"
            can_be_made = module is widgets or thing in (st.Task, st.Outcome)
            if inspect.isclass(thing):
                yield title, thing, thing.__init__ if can_be_made else None
                yield from ((f"{title}.{key}", method, method) for key, method in methods(thing))
            else:
                yield title, thing, thing


def functions():
    return (signature(name, function) if function else name for name, _, function in callables())


def methods(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("seatrial")]
    members = {key: value for base in ours for key, value in vars(base).items() if key[0] != "_"}
    return sorted((key, value) for key, value in members.items() if inspect.isfunction(value))


def type_of(kind, name):
    """What an attribute holds or a method returns. A collection stands for its items."""
    member = getattr(kind, name, None)
    function = getattr(member, "fget", None) or getattr(member, "func", member)
    is_computed = inspect.isfunction(function)
    hint = get_type_hints(function)["return"] if is_computed else get_type_hints(kind)[name]
    while inner := [part for part in get_args(hint) if part not in (NoneType, ...)]:
        hint = inner[-1]
    return hint


def attributes():
    """Those that the manual lists, each of which must be there."""
    table = MANUAL.read_text("utf-8").partition("\n## Results\n")[2].partition("\n## ")[0]
    for owners, names in re.findall(r"^\| (`.+`) \| (.+) \|$", table, re.MULTILINE):
        for owner in re.findall(r"`(\S+)`", owners):
            first, *rest = owner.replace("()", "").split(".")
            kind = reduce(type_of, rest, getattr(st, first))
            listed = re.findall(r"`(\w+)`", names)
            for name in listed:
                assert name in get_type_hints(kind) or hasattr(kind, name), f"{owner}.{name}"
            yield f"{owner}: {' '.join(listed)}"


def commands():
    for name, command in sorted(get_command(app).commands.items()):
        shown = [param for param in command.params if not getattr(param, "hidden", False)]
        words = [
            "/".join(param.opts) if param.opts[0][0] == "-" else param.metavar or param.name.upper()
            for param in shown
        ]
        yield " ".join(["seatrial", name, *words])


def json_fields(path, value):
    if isinstance(value, Mapping):
        yield from ((path, key) for key in value)
        for key in value.keys() - FREE_KEYS:
            yield from json_fields(f"{path}.{key}", value[key])
    elif isinstance(value, list | tuple):
        yield from (field for item in value for field in json_fields(f"{path}[]", item))


def printed_json():
    """A command that needs an engine or a kernel is stood in for by the view that it prints."""
    for line in COMMANDS_WITH_JSON:
        done = CliRunner().invoke(app, [*line.split(), "--json"], catch_exceptions=False)
        yield line.split()[0], json.loads(done.stdout)
    job = st.load_job("job")
    evidence = Evidence("fail", "", trials=job.trials)
    gate = st.Gate(job.path, (Check("nop", "fail", "", (evidence,)),))
    yield "run", job_data(job)
    yield "check.tasks[]", gate_data(gate)
    yield (
        "loosen",
        loosening_data(st.Loosening(Path(), Check("", "pass", ""), Check("", "pass", ""))),
    )
    yield "harden", {**hardening_data(st.Hardening(gate, gate)), "before": 0, "after": 0}
    yield "strengthen", strengthening_data(st.Strengthening(job.path))
    yield "regrade", regrading_data(Regrading(job.path, (Regraded(*job.trials),)))
    yield "batch.notebooks[]", run_data(RunResult("", {}))
    yield (
        "batch--verify.notebooks[]",
        verified_data(Verified(job.path, changes=(NotebookChange("", 0, 1),))),
    )


def outputs():
    found = {}
    for name, value in printed_json():
        for path, key in json_fields(name, value):
            found.setdefault(path, set()).add(key)
    return (f"{path}: {' '.join(sorted(keys))}" for path, keys in sorted(found.items()))


def routes():
    for name, route in ROUTES.items():
        yield f"POST seatrial/{name}: {' '.join(sorted(route.body_type.model_fields))}"


def variables():
    settings = {field.name for field in fields(Settings)} - {"chosen", "named_folders"}
    return (f"SEATRIAL_{name.upper()}" for name in sorted(settings))


def entry_point_groups():
    source = "".join(file.read_text("utf-8") for file in SOURCE.rglob("*.py"))
    return sorted(f"seatrial.{kind}s" for kind in re.findall(r'\bRegistry\(\s*"(\w+)"', source))


@pytest.mark.parametrize(
    ("thing", "function"),
    [pytest.param(thing, function, id=name) for name, thing, function in callables() if function],
)
def test_a_docstring_describes_each_parameter(thing, function):
    """It is what Shift+Tab shows in a notebook."""
    summary, _, arguments = inspect.cleandoc(thing.__doc__ or "").partition("\nArgs:\n")
    described = re.findall(r"^    (\w+): \S", arguments, re.MULTILINE)
    taken = [name for name in inspect.signature(function).parameters if name != "self"]
    assert summary, "Give it a docstring."
    assert described == taken, "Under `Args:`, give each parameter a line, in order."


def test_the_surface_is_as_listed(stored):
    sections = {
        "Functions, classes and methods": functions(),
        "Attributes": attributes(),
        "Commands": commands(),
        "JSON fields": outputs(),
        "Routes": routes(),
        "Settings": variables(),
        "Entry point groups": entry_point_groups(),
    }
    now = "\n\n".join("\n".join([f"# {title}", *lines]) for title, lines in sections.items()) + "\n"
    (stored / LISTING.name).write_text(now, "utf-8")
    assert now.splitlines() == LISTING.read_text("utf-8").splitlines(), (
        "Put back whatever was removed or renamed. If you have only added, "
        f"run: cp {stored / LISTING.name} {LISTING}"
    )
