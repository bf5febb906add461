"""A small sound task, of which each test changes a file or two."""

import textwrap

import pytest

from seatrial.lint.run import lint_task
from seatrial.task.seatrial_toml.tables import Selection

SOUND_TASK = {
    "task.toml": """\
        artifacts = ["/app"]

        [agent]
        timeout_sec = 600

        [verifier]
        environment_mode = "separate"
    """,
    "instruction.md": 'Add up `/app/orders.csv`. Write `{"total": N}` to `/app/summary.json`.\n',
    "environment/Dockerfile": """\
        FROM python:3.11-slim
        WORKDIR /app
        COPY orders.csv .
    """,
    "environment/orders.csv": "customer,cents\nada,1000\nbob,250\n",
    "solution/solve.sh": """\
        #!/bin/bash
        python /solution/summarise.py /app/orders.csv > /app/summary.json
    """,
    "tests/test.sh": """\
        #!/bin/bash
        if pytest /tests; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
    """,
    "tests/test_outputs.py": """\
        import json

        def test_total():
            assert json.load(open("/app/summary.json"))["total"] == 1250
    """,
}
SHORT_NAMES = {
    "told": "instruction.md",
    "tests": "tests/test_outputs.py",
    "script": "tests/test.sh",
    "config": "task.toml",
    "dockerfile": "environment/Dockerfile",
    "solution": "solution/solve.sh",
}


@pytest.fixture
def sound_task(make_task):
    """Files are given by their paths in a dictionary, or by their short names as keywords."""

    def make(files=(), name="task", **changes):
        changed = {SHORT_NAMES[short]: text for short, text in changes.items()}
        return make_task({**SOUND_TASK, **dict(files), **changed}, name)

    return make


@pytest.fixture
def found(sound_task):
    """What some rules or groups find in a changed task, unmerged, as "severity id" strings."""

    def find(select, files=(), **changes):
        lint = lint_task(sound_task(files, **changes), Selection(select=select.split()))
        parts = [part for finding in lint.findings for part in finding.parts]
        return sorted(f"{part.severity} {part.id}" for part in parts)

    return find


@pytest.fixture
def in_a_test():
    """A test file whose one test has some statements."""

    def wrap(body):
        imports = "import csv, glob, hashlib, json, math, os, re, sqlite3, subprocess, sys, time\n"
        imports += "from pathlib import Path\nimport pandas as pd, pytest, requests\n"
        return (
            f"{imports}def test_it(tmp_path):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
        )

    return wrap
