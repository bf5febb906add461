"""The command, and the audit's three forms."""

import json
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from seatrial._util.errors import SeatrialError
from seatrial.api.audits import audit
from seatrial.gate.results import Evidence
from seatrial.validity.results import ChecklistRow
from seatrial.views.audit.forms import audit_view

pytestmark = pytest.mark.slow

HOSTILE = "<script>x</script> | [a](http://b) *c* ![d](e) `f"


def test_the_command_writes_each_form_and_keeps_text_as_text(make_task, cli, tmp_path):
    make_task({"seatrial.toml": f"capability = '{HOSTILE}'"}, "set/a <b>|_c_")
    make_task({"tests/test.sh": None}, "set/broken")
    done = cli("audit", "set", "--no-trials", "-o", "a.html", "-o", "a.md", "--json")
    data = json.loads(done.stdout)
    assert (done.returncode, data["verdict"], data["version"]) == (1, "fail", 1)
    assert data["tasks"][0]["capability"] == HOSTILE
    assert [flag["kind"] for flag in data["tasks"][1]["flags"]] == ["unsolvable"]

    page = (tmp_path / "a.html").read_text()
    rendered = MarkdownIt("commonmark").enable("table").render((tmp_path / "a.md").read_text())
    for html in (page, rendered):
        assert "&lt;script&gt;x&lt;/script&gt; | [a](http://b) *c* ![d](e) `f</td>" in html
        assert "a &lt;b&gt;|_c_" in html
        assert not re.search(r'<script|<img|href="[^#]', html)
        assert "1 task could not be read." in html
        assert "representative sample" in html
        assert "transfers to other settings" in html


def test_rows_that_are_not_assessed_are_no_pass(make_task, cli, tmp_path):
    done = cli("audit", make_task(), "--no-trials")
    assert (done.returncode, "inconclusive" in done.stdout) == (2, True)
    assert (tmp_path / "seatrial-audit.html").exists()


def test_a_bad_file_name_is_refused_before_anything_runs(make_task, cli):
    done = cli("audit", make_task(), "-o", "a.pdf", "--json")
    assert (done.returncode, ".html, .md or .json" in json.loads(done.stdout)["error"]) == (2, True)
    assert "engine" not in done.stderr


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("nowhere", {}, "does not exist"),
        ("task", {"sample": 0}, "1 or more"),
        ("task", {"job": "task"}, "job"),
    ],
)
def test_bad_input_is_named(make_task, path, options, message):
    make_task()
    with pytest.raises(SeatrialError, match=message):
        audit(path, **options)


def test_a_notebook_gets_a_short_view_with_no_style_sheet(make_task, tmp_path):
    for n in range(22):
        make_task(name=f"group{n % 2}/task{n // 2}")
    result = audit(tmp_path, trials=False)
    assert result["group1/task3"].path == tmp_path / "group1/task3"
    assert "The JSON has 2 more." in result._repr_html_()
    assert "<style" not in result._repr_html_()


def test_a_task_with_two_holes_counts_under_each(make_task):
    read = audit(make_task(), trials=False)

    def with_holes(name, *messages):
        holes = tuple(Evidence("fail", message) for message in messages)
        row = ChecklistRow("T.10", "failed", " ".join(messages), evidence=holes)
        return replace(read.tasks[0], name=name, rows=(row,))

    tasks = (with_holes("a", "Hollow.", "Shared."), with_holes("b", "Shared."))
    text = re.sub("<[^>]*>", "", audit_view(replace(read, tasks=tasks)))
    assert "fails for 2 of 2. Shared." in text
    assert "Shared. In: a, b." in text
    assert "Hollow. In: a." in text
