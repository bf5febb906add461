"""The examples in each rule's explanation are true, and so is the reference made from them."""

import re
import textwrap
from pathlib import Path

import pytest

from seatrial._util.errors import SeatrialError
from seatrial.lint.catalogue import all_rules
from seatrial.lint.fix import fix_edits
from seatrial.lint.reference import reference
from seatrial.lint.rule import rule as make_rule
from seatrial.lint.run import lint_task
from seatrial.task.edits import apply_edits
from seatrial.task.scaffold import list_templates, scaffold
from seatrial.task.seatrial_toml.tables import Selection

EXAMPLE = re.compile(r"(?m)^(Bad|Good) `(.+?)`(?:, (.+?))?[:.]$((?:\n+    .*)*)")
SAVED = {
    None: lambda text: text.encode(),
    "saved with CRLF endings": lambda text: text.replace("\n", "\r\n").encode(),
    "saved as UTF-16": lambda text: text.encode("utf-16"),
    "saved as Latin-1": lambda text: text.encode("latin-1"),
}
REPOSITORY = Path(__file__).parents[2]


def apply_example(rule, wanted, task):
    files = [parts for kind, *parts in EXAMPLE.findall(rule.explanation) if kind == wanted]
    assert files, f"{rule.name} has no {wanted} example"
    for name, how, body in files:
        (task / name).unlink(missing_ok=True)
        if how.startswith("a link to"):
            (task / name).symlink_to(how.split("`")[1])
        elif how != "missing":
            (task / name).write_bytes(SAVED[how or None](textwrap.dedent(body).strip("\n") + "\n"))


def findings_of(rule, task):
    return lint_task(task, Selection(select=[rule.name])).findings


@pytest.mark.parametrize("rule", all_rules().values(), ids=list(all_rules()))
def test_the_bad_example_is_found_and_the_good_one_is_not(rule, sound_task):
    task = sound_task()
    apply_example(rule, "Bad", task)
    findings = findings_of(rule, task)
    assert {(f.rule, f.severity) for f in findings} >= {(rule.name, rule.severity)}, findings
    for finding in findings:
        assert finding.rule == rule.name, finding.message
        assert finding.message.rstrip('"').endswith("."), "End each message with a full stop."
    assert any(finding.fixable for finding in findings) == rule.fixable
    apply_example(rule, "Good", task)
    assert findings_of(rule, task) == ()


@pytest.mark.parametrize("name", [name for name, rule in all_rules().items() if rule.fixable])
def test_the_fix_mends_the_bad_example(name, sound_task):
    rule, task = all_rules()[name], sound_task()
    apply_example(rule, "Bad", task)
    apply_edits(fix_edits(task, findings_of(rule, task)))
    assert findings_of(rule, task) == ()


def test_the_task_that_the_examples_start_from_is_sound(sound_task):
    assert lint_task(sound_task()).findings == ()


def test_the_reference_is_up_to_date():
    written = (REPOSITORY / "docs/rules.md").read_text()
    assert written == reference(), "Run: seatrial explain ALL > docs/rules.md"


@pytest.mark.parametrize("template", [template.name for template in list_templates()])
def test_a_new_task_has_no_error_or_warning(template, tmp_path):
    scaffold(tmp_path / "new", template)
    assert [f for f in lint_task(tmp_path / "new").findings if f.severity != "note"] == []


def test_a_rule_needs_a_known_group():
    with pytest.raises(SeatrialError, match="reproducibility"):
        make_rule("portability", "warning")
