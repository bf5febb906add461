"""One thing is said once, and what users stored about its parts keeps its effect."""

import pytest

import seatrial as st
from seatrial.lint.run import lint_task

TESTS = """\
import json
def test_it():
    data = json.load(open("/app/summary.json"))
    assert data["total"] and data["row_count"]
    assert data["mean_cents"]
    assert data["top_buyer"] in open("/app/buyers.txt").read()
"""
SCRIPT = """\
#!/bin/bash
apt-get update && apt-get install -y curl
curl -LsSf https://tools.example-service.org/uv.sh | sh
if uvx --with pytest==8.4.1 pytest; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
"""
TOLD = 'Write `{"total": N}` to `/app/summary.json`. Save the names to `buyers.txt`.'
# What `seatrial lint` 0.2.0 gave for the task below.
RELEASED_IDS = [
    "unstated-key:row_count",
    "unstated-key:mean_cents",
    "unstated-key:top_buyer",
    "relative-path:buyers.txt",
    "verifier-runtime-install:apt-get",
    "verifier-network-download:curl",
    "verifier-runtime-install:uvx",
]


@pytest.fixture
def task(sound_task):
    return sound_task(tests=TESTS, script=SCRIPT, told=TOLD)


def open_ids(task):
    return {part.id for finding in lint_task(task).findings for part in finding.parts}


def accept(task, *ids):
    tables = (f'[[accept]]\nfinding = "{one}"\nreason = "Meant."\n' for one in ids)
    (task / "seatrial.toml").write_text("version = 1\n" + "".join(tables))


def test_findings_with_one_cause_are_one(task):
    lint = lint_task(task)
    warnings = {f.id: f for f in lint.findings if f.severity == "warning"}
    assert set(warnings) == {"unstated-key:row_count+2", "verifier-runtime-install:apt-get+2"}
    message = warnings["unstated-key:row_count+2"].message
    assert message.endswith("mean_cents (line 5), top_buyer (line 6).")
    assert [row.line for row in lint.matrices[0].assertions if row.gaps] == [4, 5, 6]


@pytest.mark.parametrize("stored", RELEASED_IDS)
def test_a_stored_id_accepts_its_own_part_and_no_other(task, stored):
    accept(task, stored)
    assert [finding.id for finding in lint_task(task).accepted] == [stored]
    assert open_ids(task) == set(RELEASED_IDS) - {stored}


@pytest.mark.parametrize("rule", sorted({one.partition(":")[0] for one in RELEASED_IDS}))
def test_a_stored_rule_is_still_ignored_or_accepted(task, rule):
    others = {one for one in RELEASED_IDS if not one.startswith(rule)}
    accept(task, rule)
    assert open_ids(task) == others
    (task / "seatrial.toml").write_text(f'[lint]\nignore = ["{rule}"]')
    assert open_ids(task) == others


def test_a_merged_id_can_be_written_by_hand(task):
    accept(task, "unstated-key:row_count+2")
    assert open_ids(task) == set(RELEASED_IDS[3:])


def test_accepting_a_merged_finding_stores_its_parts(task):
    st.load(task).accept("unstated-key:row_count+2", reason="Meant.")
    (task / "tests/test_outputs.py").write_text(TESTS.replace("mean_cents", "max_cents"))
    assert open_ids(task) == {"unstated-key:max_cents", *RELEASED_IDS[3:]}


def test_a_part_can_be_accepted_alone(task):
    st.load(task).accept("unstated-key:top_buyer", reason="Meant.")
    assert open_ids(task) == set(RELEASED_IDS) - {"unstated-key:top_buyer"}


def test_an_unproved_suspect_does_not_fail_the_gate(task):
    assert st.load(task).check(only="lint").verdict == "pass"


def test_a_merged_id_is_known_when_one_of_its_rules_is_ignored(task):
    (task / "seatrial.toml").write_text('[lint]\nignore = ["verifier-network-download"]\n')
    st.load(task).accept("verifier-runtime-install:apt-get+1", reason="Meant.")
    assert open_ids(task) == set(RELEASED_IDS[:4])
