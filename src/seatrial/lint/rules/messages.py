"""A rule about wording that the tests demand and the instruction never gives."""

import re
from collections.abc import Iterator

from seatrial.lint.alignment.provenance import is_a_tools
from seatrial.lint.alignment.stated import is_agents_work, is_data, is_from_a_service, is_given
from seatrial.lint.alignment.unstated import unstated_hit
from seatrial.lint.facts.observations import Fact, longest_known
from seatrial.lint.facts.stage import Stage
from seatrial.lint.rule import Hit, rule

_REPORT = re.compile(r".*\.(txt|md|log|out|json)|[^.]*")
_MESSAGE = re.compile(
    r"(?i)\b(error|usage|invalid|not found|success(ful|fully)?|completed?|warning|cannot)\b"
)


@rule("alignment", "warning", merges=True)
def unstated_message(stage: Stage) -> Iterator[Hit]:
    """The tests demand the exact words of a message or a label, and the instruction lacks them.

    A right program that words it differently fails. Text that may be the answer itself is never
    reported, so this covers errors, standard error, status lines and labels such as `Total:`.

    Bad `instruction.md`:

        Write `/app/total.py FILE`. If the file is missing, it must say so and fail.

    Bad `tests/test_outputs.py`:

        import subprocess

        def test_missing_file():
            done = subprocess.run(["python", "/app/total.py", "x"], capture_output=True, text=True)
            assert "no such orders file" in done.stderr

    Good `instruction.md`:

        Write `/app/total.py FILE`. If it is missing, print `no such orders file` to standard error.
    """
    if not (facts := stage.seen.of("text")):
        return
    told = _words_only(stage.told.text)
    for fact in facts:
        text = longest_known(fact.value)
        is_agents = is_agents_work(stage, fact.origin) and not is_from_a_service(stage, fact.origin)
        if not is_agents or not _is_wording(fact, text) or is_a_tools(stage, fact, text):
            continue
        is_built_from_input = any(len(word) > 3 and is_given(stage, word) for word in text.split())
        if _words_only(text) not in told and not is_built_from_input and not is_data(stage, text):
            doing = f'The tests demand the words "{text[:80]}" in {fact.origin}'
            yield unstated_hit(stage, fact._replace(value=text), doing, severity="warning")


def _is_wording(fact: Fact, text: str) -> bool:
    """As opposed to an answer, or to a piece of code or configuration."""
    file = fact.file or ""
    if len(re.findall(r"[A-Za-z]", text)) < 3 or not _REPORT.fullmatch(file):
        return False
    is_label = re.fullmatch(r"[A-Za-z][A-Za-z _]+[:=]", text) and not fact.keys
    is_status = not file and _MESSAGE.search(text)
    return bool(is_label or (" " in text and (is_status or fact.how == "message")))


def _words_only(text: str) -> str:
    return f" {' '.join(re.findall('[a-z]+', text.lower()))} "
