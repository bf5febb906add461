"""A rule is found in any file of ``lint/rules``, and needs no other edit."""

import pytest

from seatrial.lint import rules
from seatrial.lint.catalogue import all_rules
from seatrial.lint.run import lint_task

NEW_RULE = '''
from seatrial.lint.facts.sources import Place
from seatrial.lint.rule import Hit, rule

@rule("format", "note")
def always_found(stage):
    """Every task has this."""
    yield Hit(Place("task.toml", 1), "", "It is here.", "")
'''


@pytest.fixture
def rules_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(rules, "__path__", [*rules.__path__, str(tmp_path)])
    all_rules.cache_clear()
    yield tmp_path
    all_rules.cache_clear()


def test_a_new_file_is_a_new_rule(rules_folder, sound_task):
    (rules_folder / "always_found.py").write_text(NEW_RULE)
    assert [finding.rule for finding in lint_task(sound_task()).findings] == ["always-found"]
