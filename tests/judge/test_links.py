"""A link must not send the user's own files to a model unasked."""

import pytest

import seatrial as st

from .conftest import RUBRIC

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("is_allowed", [False, True])
def test_the_judge_sees_a_linked_instruction_only_with_consent(
    endpoint, make_task, monkeypatch, capsys, tmp_path, is_allowed
):
    task = make_task({"instruction.md": None, "rubric.toml": RUBRIC, "a.md": "A rename."})
    (tmp_path / "diary.md").write_text("Private words.")
    (task / "instruction.md").symlink_to(tmp_path / "diary.md")
    if is_allowed:
        monkeypatch.setenv("SEATRIAL_ALLOW_LINKS", str(tmp_path / "diary.md"))
    st.grade(task / "a.md", model="judge")
    assert ("SEATRIAL_ALLOW_LINKS" in capsys.readouterr().err) != is_allowed
    assert any("Private words" in call.text for call in endpoint.calls) == is_allowed
