"""A report whose contents the instruction lists, and whose layout it leaves open."""

import re

from seatrial.gate.checks.variants.demand import Seeker
from seatrial.gate.checks.variants.kinds.data import Found, in_form, new_data
from seatrial.gate.checks.variants.texts import TaskTexts, whole_word
from seatrial.gate.deliverables.facts import Deliverable

_LABEL = re.compile(r"(?m)^([A-Za-z][\w -]{2,40}?) ?(?:: |=) *(?=\S)")
_GIVES_A_LAYOUT = (
    r"\blabel|\bprefix|key\W{1,3}value|\b(this|that|following|same|exact\w*) (\w+ )?(format|form)\b"
    r"|\bformat(ted)?:|\btemplate\b|\b(output of|as printed by)\b"
)


@Seeker
def unlabelled(texts: TaskTexts) -> Found:
    """The word "subject" in an instruction asks for the subject, and not for that word."""
    for file in new_data(texts, "text"):
        labels = _labels(file)
        wanted = [label for label in labels if _is_wanted_unasked(texts, label)]
        if wanted and not any(_is_given(texts, label) for label in labels):
            named = ", ".join(f"`{label}`" for label in wanted[:6])
            yield from in_form(
                texts,
                "unlabelled",
                {file.path: _LABEL.sub("", file.text).encode()},
                f"{file.path} gives its values without labels such as {wanted[0]!r}",
                sentence=f"In `{file.path}`, put a label before each value, with {named}.",
                fixed_by=_GIVES_A_LAYOUT,
            )
            return


def _labels(file: Deliverable) -> list[str]:
    """Of a report in which every line has one."""
    labels, lines = _LABEL.findall(file.text), list(filter(str.strip, file.text.split("\n")))
    is_a_report = file.path.endswith(".txt") and not file.path.startswith("/etc/")
    # Labels that repeat, or that are many, tell the rows of a table apart.
    return labels if is_a_report and len({*labels}) == len(lines) <= 6 else []


def _is_wanted_unasked(texts: TaskTexts, label: str) -> bool:
    """One that the instruction lacks altogether is an ``unstated-message``."""
    is_sought = label.lower() in (text.lower().strip(" :=") for text in texts.expected)
    return is_sought and bool(texts.says(rf"\b(the|its|\w+'s) {whole_word(label)}"))


def _is_given(texts: TaskTexts, label: str) -> bool:
    as_a_label = rf"(?i){whole_word(label)} ?[:=]"
    is_shown = re.search(as_a_label, texts.stage.told.text) or re.search(as_a_label, texts.starter)
    return bool(is_shown) or texts.sets_off(label)
