"""A witness, its question and its patch, and the repair of a whole task, in a browser."""

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.release]

CODE = "def most(values):\n    return min(max(values), 18) if values else 0\n"
WEAK = {
    "instruction.md": "Write `most(values)` in /app/work.py: the largest, but at most 18.\n",
    "solution/solve.sh": f"#!/bin/bash\ncat > /app/work.py <<'END'\n{CODE}END\n",
    "tests/check.py": "from work import most\n\nassert most([3, 9, 4]) == 9\n",
    "tests/test.sh": "#!/bin/bash\nPYTHONPATH=/app python -B /tests/check.py\n"
    "echo $((! $?)) > /logs/verifier/reward.txt\n",
}
BROKEN = WEAK | {
    "task.toml": "[agent]\ntimeout_secs = 60\n",
    "environment/Dockerfile": "FROM python:3.11-slim\nWORKDIR /app\nCOPY work.py .\n",
    "environment/work.py": "def most(values):\n    return 0\n",
}


def test_a_question_is_answered_and_the_new_tests_are_applied(
    lab, page, author, add_task, any_engine
) -> None:
    path = add_task(WEAK)
    author.run("seatrial:show-tasks")
    author.row(path).click()
    author.press("Full check")
    mutants = author.check("mutants")
    expect(mutants).to_contain_text("A version that gives 19")
    question = mutants.locator(".st-card", has_text="be empty?")
    question.get_by_role("button", name="Yes").click()
    expect(page.locator(".st-notice")).to_contain_text("may be empty")
    mutants.get_by_role("button", name="Strengthen…").first.click()
    expect(page.locator(".st-diff", has_text="most([]), 0")).to_be_visible()
    author.press("Apply the patch")
    expect(page.locator(".st-notice")).to_contain_text("The patch was written.")
    assert any("most([]), 0" in file.read_text() for file in (lab.root / path).glob("tests/*.py"))


@pytest.mark.timeout(900)
def test_repair_takes_a_failing_task_to_a_pass(lab, page, author, add_task, any_engine):
    path = add_task(BROKEN)
    config = lab.root / path / "task.toml"
    author.run("seatrial:show-tasks")
    author.row(path).click()
    author.expect_state(path, "Fail")
    author.press("task.toml:2")

    author.press("Repair…")
    expect(page.locator(".st-header")).to_contain_text("Checking the task as it is.")
    patch = page.get_by_role("region", name="Proposed patch")
    expect(patch).to_be_visible(timeout=600_000)  # It runs the whole gate several times.
    for words in ("Lint's fix", "New tests", "+timeout_sec = 60", "Soundness", "Tampering"):
        expect(patch).to_contain_text(words)
    assert "timeout_secs" in config.read_text()

    author.press("Apply the patch")
    expect(page.locator(".jp-FileEditor")).to_contain_text("timeout_sec = 60")
    for check in ("lint", "oracle", "cheats"):
        expect(author.check(check)).to_have_attribute("data-status", "pass")
    expect(page.locator(".st-header progress")).to_have_count(0)
    author.expect_state(path, "Pass")
