from pathlib import Path

import pytest

import seatrial as st
from seatrial.task.scaffold import list_templates

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "tasks"


@pytest.mark.parametrize("template", [template.name for template in list_templates()])
def test_every_template_passes(template, any_engine, tmp_path):
    gate = st.new(tmp_path / "task", template).check()
    assert gate.verdict == "pass", gate.checks


def test_the_readmes_example_passes(engine_name):
    gate = st.load(EXAMPLES / "sensor-gaps").check()
    assert gate.verdict == "pass", gate.checks
