"""How a program fails: with which exit status, or which exception."""

import builtins
import re
from collections.abc import Iterator

from seatrial.gate.checks.variants import copies
from seatrial.gate.checks.variants.demand import Demand, Seeker, agent_name, but
from seatrial.gate.checks.variants.kinds.words import MOST, swapped
from seatrial.gate.checks.variants.swap import Swap
from seatrial.gate.checks.variants.texts import TaskTexts
from seatrial.gate.experiments.alterations import altered

_EXIT = r"(\b(?:exit|SystemExit|Exit)[( ] *){}\b"
_STATUS = r"returncode|\$\?|(?i:status|code|exit|\brc\b|\bret\b)"
_FAILS = r"non-?zero|\b(fail|error|exit|abort|reject|raise|exception|throw)"
_MATCHED = r"""(?:match=|RaisesRegex\(\s*\w+,\s*)r?["']([\w -]+)["']"""
_OF_MESSAGES = r"messag|mention|\bnam(es|ing)\b|\bsay(s|ing)?\b|Error\([\"']"
# A protocol of the language asks for these.
_OF_PROTOCOLS = {"StopIteration", "AttributeError", "NotImplementedError", "SystemExit"}


@Seeker
def exit_statuses(texts: TaskTexts) -> Iterator[Demand]:
    code = "\n".join(program.text for program in texts.programs)
    for status in dict.fromkeys(
        found[1] for found in re.findall(_EXIT.format(r"([1-9]\d?)"), code)
    ):
        number, exits = rf"(?<![\w.]){status}(?!\w|\.\d)", _EXIT.format(status)
        is_stated = texts.says(rf"(exit|status|code|return).*{number}|{number}.*(exit|status|code)")
        is_checked = texts.tests_do(rf"(?:{_STATUS})\w*\W{{0,3}} ?(==?|!=|-eq|-ne|,) \"?{status}\b")
        if is_stated or not is_checked or re.search(exits.lower(), texts.starter):
            continue
        other = str(int(status) + 2)
        changed = {one.path: re.sub(exits, rf"\g<1>{other}", one.text) for one in texts.programs}
        writes = {
            p.path: changed[p.path].encode() for p in texts.programs if changed[p.path] != p.text
        }
        about, mended = (
            but(f"it exits with {other} for {status}"),
            copies.mended(texts.facts, writes),
        )
        if attempt := mended and altered(texts.facts, agent_name("exit", status), about, mended):
            yield Demand(
                "unstated-value",
                attempt,
                f"The tests demand the exit status {status}, which is stated nowhere: "
                f"the same program with {other} fails.",
                f"Where `{next(iter(writes))}` fails, it must exit with the status {status}.",
                f"exit-{status}",
                status="review" if status == "1" else "fail",
                allowed_by=texts.says("non-?zero") or texts.says(_FAILS),
                checked_by=_STATUS,
            )


@Seeker
def exceptions(texts: TaskTexts) -> Iterator[Demand]:
    """Custom often suggests the type, so a rejection is only a lead."""
    for program in (file for file in texts.programs if file.kind == "python"):
        for name in dict.fromkeys(re.findall(r"\braise (\w+)", program.text)):
            is_expected = texts.tests_do(rf"[rR]aises\w*\(\(?{name}\b") or (
                texts.facts.tests_load_code and texts.tests_do(rf"except {name}\b")
            )
            is_of_a_protocol = name in _OF_PROTOCOLS or (
                name in ("KeyError", "IndexError") and "__getitem__" in program.text
            )
            if not hasattr(builtins, name) or is_of_a_protocol or not is_expected:
                continue
            if not texts.shows(name) and name != "Exception":
                other = "LookupError" if name == "RuntimeError" else "RuntimeError"
                yield from swapped(
                    texts,
                    "unstated-value",
                    Swap(name, other, in_code=True),
                    f"the exception {name}",
                    f"Where `{program.path}` refuses its input, it must raise `{name}`.",
                    status="review",
                    allowed_by=texts.says(r"\b(raise|exception|throw)") or texts.says(_FAILS),
                )


@Seeker
def exception_words(texts: TaskTexts) -> Iterator[Demand]:
    """A word that the instruction has in passing is not thereby asked of a message."""
    sought = [] if texts.says(_OF_MESSAGES) else re.findall(_MATCHED, texts.facts.tests_text)
    for word in [one for one in dict.fromkeys(sought) if texts.shows(one)][:MOST]:
        writes, about = _without_word(texts, word), but(f'its errors do not say "{word}"')
        if attempt := writes and altered(texts.facts, agent_name("message", word), about, writes):
            yield Demand(
                "unstated-message",
                attempt,
                f'The tests demand "{word}" in the message of an error, which is stated nowhere: '
                "the same error with other words fails.",
                f"The message of that error must have the words `{word}`.",
                word,
                status="fail",
            )


def _without_word(texts: TaskTexts, word: str) -> dict[str, bytes]:
    """Nothing, if the instruction quotes it or the starter files raise it."""
    raised = re.compile(rf"""(\braise \w+\()f?(["'])[^"'\n]*{re.escape(word)}[^"'\n]*\2""")
    if texts.says(rf"""["']{re.escape(word)}""") or raised.search(texts.starter):
        return {}
    found = (file for file in texts.programs if raised.search(file.text))
    return {file.path: raised.sub(r'\1"refused"', file.text).encode() for file in found}
