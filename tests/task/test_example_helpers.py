from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_examples_carry_the_templates_helpers_unchanged():
    original = (ROOT / "src/seatrial/task/templates/verifier_helpers.py").read_bytes()
    copies = sorted(ROOT.glob("tasks/*/tests/verifier_helpers.py"))
    assert copies
    assert [copy for copy in copies if copy.read_bytes() != original] == []
