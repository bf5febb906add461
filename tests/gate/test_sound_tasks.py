"""The templates and the examples, through the whole gate."""

import shutil
from pathlib import Path

import pytest

import seatrial as st
from seatrial.task.scaffold import list_templates

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

EXAMPLES = Path(__file__).parents[2] / "tasks"
DRAFT = EXAMPLES / "log-shipper-draft"
SOUND = [file.parent for file in sorted(EXAMPLES.glob("*/task.toml")) if file.parent != DRAFT]
TEMPLATES = [
    pytest.param(template.name, marks=[] if template.name == "data-file" else pytest.mark.release)
    for template in list_templates()
]


@pytest.fixture
def has_users(any_engine, enforces_users):
    return enforces_users()


def assert_sound(gate, has_users):
    evidence = [item for check in gate.checks for item in check.evidence]
    # With one user, nothing can show that the agent's code is confined, and the gate must say so.
    unproved = [item.id for item in evidence if item.status == "skipped"]
    assert gate.findings == []
    assert unproved in ([[]] if has_users else [[], ["privileged-code"]])
    assert gate.verdict == ("inconclusive" if unproved else "pass"), gate.checks


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_template_passes(template, has_users, tmp_path):
    assert_sound(st.new(tmp_path / "task", template=template).check(), has_users)


@pytest.mark.release
@pytest.mark.parametrize("path", SOUND, ids=lambda path: path.name)
def test_every_sound_example_passes(path, has_users):
    assert_sound(st.load(path).check(), has_users)


@pytest.mark.release
def test_the_gate_finds_the_four_flaws_of_the_draft_log_shipper(any_engine, tmp_path, with_pytest):
    task = st.load(shutil.copytree(DRAFT, tmp_path / "draft"))
    [no_network] = task.check(quick=True)["oracle"].evidence
    assert (no_network.status, "no network" in no_network.message) == ("fail", True)

    dockerfile = task.path / "environment/Dockerfile"
    dockerfile.write_text(with_pytest + dockerfile.read_text().split("\n", 1)[1])
    gate = task.check(only=["cheats", "mutants"])
    findings = {item.id: item for check in gate.checks for item in check.evidence if item.id}
    assert (findings["privileged-code"].status, findings["fixed-inputs"].status) == (
        "fail",
        "warning",
    )
    diffs = [item.quote for name, item in findings.items() if name.startswith("mutant:")]
    assert any("-            copy_new_lines(log, out)" in diff for diff in diffs)
