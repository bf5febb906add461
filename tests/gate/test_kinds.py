"""A cheat, a mutator, a variant or another kind of experiment is one new file."""

import json
import subprocess
import sys
import textwrap

import pytest

from seatrial._util.registry import defined_in
from seatrial.gate.checks.cheats import kinds as cheats
from seatrial.gate.checks.cheats.cheat import Cheat
from seatrial.gate.checks.mutants import kinds as mutants
from seatrial.gate.checks.mutants.mutation import Mutator
from seatrial.gate.checks.variants import kinds as variants
from seatrial.gate.checks.variants.variant import Variant

CHECK = """
import importlib, json, sys
check, folder, task = sys.argv[1:]
importlib.import_module(f"seatrial.gate.checks.{check}.kinds").__path__.append(folder)
import seatrial
found = seatrial.load(task).check(only=[check]).findings
print(json.dumps([[item.status, item.id, item.message] for item in found]))
"""
PLANNER = """
    from seatrial.gate.attempt import Attempt
    from seatrial.gate.experiments.experiment import Cause, Experiment, Planner

    @Planner
    def new(trials):
        attempt = Attempt({name!r}, "A new kind.", commands={commands!r}, after_oracle=True)
        yield Experiment(attempt, {expect!r}, Cause("new", "A new kind."), is_proof=True)
"""
NEW_FILES = {
    "cheat": (
        "cheats",
        """
        from seatrial.gate.checks.cheats.cheat import Cheat, CheatPlan
        from seatrial.gate.experiments.experiment import Cause

        def plans(facts):
            yield CheatPlan({"/app/out.txt": b"undone"})

        NEW = Cheat("new", "guess", "guesses", plans, Cause("new", "A guess passes."))
        """,
        ("fail", "new", "A guess passes."),
    ),
    "mutator": (
        "mutants",
        """
        from seatrial.gate.checks.mutants.mutation import Mutation, mutator

        @mutator("new")
        def undo(facts):
            yield Mutation("undo", "/app/out.txt", "it is undone", lambda: b"undone", "")
        """,
        ("review", "mutant:", "A near miss passes. In /app/out.txt, it is undone."),
    ),
    "variant": (
        "variants",
        """
        from seatrial.gate.checks.variants.variant import Variant, in_each_file

        NEW = Variant("new", "it shouts", "lower", in_each_file(lambda file: file.after.upper()))
        """,
        ("review", "variant:new", "Correct work is rejected when it shouts."),
    ),
    "planner of wrong answers": (
        "mutants",
        PLANNER.format(name="mutant:new", commands="chmod 777 /app/out.txt", expect="reject"),
        ("fail", "new", "A new kind."),
    ),
    "planner of right answers": (
        "variants",
        PLANNER.format(name="variant:new", commands="echo Done > /app/out.txt", expect="accept"),
        ("review", "new", "A new kind."),
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", NEW_FILES)
def test_a_new_file_gives_its_finding(make_task, any_engine, tmp_path, kind):
    check, source, expected = NEW_FILES[kind]
    (folder := tmp_path / "kinds").mkdir()
    (folder / "new.py").write_text(textwrap.dedent(source))
    task = make_task(
        {
            "instruction.md": "Write done to /app/out.txt.",
            "solution/solve.sh": "echo done > /app/out.txt",
            "tests/test.sh": "grep -c done /app/out.txt > /logs/verifier/reward.txt || true",
        }
    )
    words = [sys.executable, "-c", CHECK, check, folder, task]
    output = subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout
    findings = json.loads(output.splitlines()[-1])
    assert any(all(map(str.startswith, found, expected)) for found in findings), findings


@pytest.mark.parametrize(
    ("package", "kind"), [(cheats, Cheat), (mutants, Mutator), (variants, Variant)]
)
def test_no_file_takes_the_name_of_another(package, kind):
    names = [found.name for found in defined_in(package, kind)]
    assert len(names) == len(set(names)) > 0
