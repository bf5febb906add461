"""Telling a word that the solution chose from one that it had to find, or that everyone knows.

No trial can tell these apart, since the tests reject a change to either. Doubt means an answer.
"""

import calendar
import re
from http import HTTPStatus

from seatrial.gate.checks.variants.texts import TaskTexts, whole_word
from seatrial.gate.deliverables.facts import Deliverable

_SYNONYMS = (
    "ok good",
    "pass passed",
    "fail failed failure",
    "success succeeded successful",
    "done finished complete completed",
    "error problem",
    "valid correct",
    "invalid bad",
    "unknown undetermined n/a",
    "missing absent",
    "healthy well",
    "unhealthy unwell",
    "accepted approved",
    "rejected refused denied",
    "high upper",
    "medium moderate",
    "low slight",
    "skipped ignored",
)
_VERDICTS = {word: group.split() for group in _SYNONYMS for word in group.split()}
_LABEL = re.compile(r"[A-Za-z][A-Za-z_/-]{1,30}( [A-Za-z]+){0,2}")
_KNOWN = {
    *"true false null none nan inf infinity utf-8 ascii get post put delete localhost".split(),
    *(name.lower() for name in (*calendar.day_name, *calendar.day_abbr)),
    *(name.lower() for name in (*calendar.month_name, *calendar.month_abbr)),
}
_HTTP_PHRASES = {status.phrase.lower() for status in HTTPStatus if " " in status.phrase}
_ABOUT_HTTP = r"\bhttps?\b|\bstatus (code|line)|\bendpoint|\bweb (server|service)"
_ASKS = (
    r"\b(find|identify|detect|determine|discover|recover|decode|decrypt|crack|extract|infer|guess"
    r"|figure out|work out|look up|translate|classify|diagnose|transcribe|spell)|\?( |$)"
)
_STANDARD = re.compile(
    r"\b(RFC|ISO|PEP|IEEE)[ -]?\d|(?i:json[ -]?(rpc|schema|patch|api)|openapi|swagger|geojson"
    r"|\bjwt\b|oauth|sarif|spdx|cyclonedx|kubernetes|graphql|ansible|github actions)"
    r"|(?<=[a-z] )(?!JSON|CSV|TSV|YAML|UTF)[A-Z][\w-]*[A-Z][\w-]*(-style)? "
    r"(format|schema|spec|standard|protocol|convention)"
)
_ANSWER_KEY = re.compile(r"(?i)answer|result|solution|name|password|secret|flag|word|value|output")
_ABOUT_THE_FILE = re.compile(
    r"(?i)units?|currency|\w*version|schema|source|generator|author|locale"
)
_TAKES_A_LABEL = re.compile(r"(?i)(^|_)(units?|currency|status)$")
_RELATES = re.compile(
    r"(?i)\b(of|whose|who|which|that|where|when|most|least|\w+est|[a-z]+ing the)\b"
)
_ANY_ONE = re.compile(r"\W*(an?|any|some)( [a-z-]+){1,3}\W*(and\W*)?$")
_TYPE_WORDS = re.compile(
    r"(?i)\b(an?|the|and|as|is|be|must|should|of type|str(ing)?|text|label|fields?|keys?|columns?"
    r"|non-empty|short)\b"
)
_QUOTED = r"""["'][^"'\n]*["']"""


def follows_a_standard(texts: TaskTexts) -> bool:
    """Its keys and values are then fixed, though the agent has to know them."""
    return bool(_STANDARD.search(texts.stage.told.text))


def is_a_verdict(value: str) -> bool:
    """A word such as "ok", which cannot be a fact, and has others that mean the same."""
    return value.lower() in _VERDICTS


def other_value(value: str) -> str:
    others = (word for word in _VERDICTS.get(value.lower(), ()) if value.lower() not in word)
    new = next(others, "else" if "other" in value.lower() else "other")
    return new.upper() if value.isupper() else new.capitalize() if value[0].isupper() else new


def may_be_a_label(texts: TaskTexts, value: str) -> bool:
    """Not if the instruction's own words lead to it, as "euros" does to "EUR"."""
    lower, told = value.lower(), texts.stage.told
    if not _LABEL.fullmatch(value) or is_common_knowledge(texts, value):
        return False
    if told.words_in_lower_case.issuperset(re.split(r"[\W_]+", lower)):
        return False
    if is_a_verdict(value):
        return True
    is_an_amount = re.fullmatch(r"[A-Z]{3}", value) and re.search(
        r"[€£¥₹]|\$\d|dollar|pound|\byen\b", told.text.lower() + texts.starter
    )
    return not (is_an_amount or lower in told.run_together)


def is_common_knowledge(texts: TaskTexts, words: str) -> bool:
    if words.lower() in _HTTP_PHRASES and texts.says(_ABOUT_HTTP):
        return True
    return words.lower() in _KNOWN or is_in_a_table(texts, words, of_keys=False)


def is_in_a_table(texts: TaskTexts, word: str, *, of_keys: bool = True) -> bool:
    """A long list or mapping of literals is what the solution knows, such as numerals or cities."""
    if is_a_verdict(word):
        return False
    constant = rf"(?:{_QUOTED}|-?[\d.]+)"
    row = rf"{constant}(?:\s*:\s*{constant})?|\(\s*{constant}\s*,\s*{constant}\s*\)"
    table = re.compile(rf"(?:(?:{row})\s*,\s*){{3,}}(?:{row})")

    code = [file.text for file in texts.programs]
    if not of_keys:  # Data that the solution only spells out is no table.
        code += [t for t in texts.solution.values() if not _spells_out_data(texts, t)]
    return any(re.search(whole_word(word), found) for text in code for found in table.findall(text))


def _spells_out_data(texts: TaskTexts, source: str) -> bool:
    return any(file.text.strip() in source for file in texts.work if not file.is_program)


def is_spelled_out(texts: TaskTexts, key: str) -> bool:
    """Whether the instruction gives its words and how to join them, or the pattern of such keys."""
    parts = [part.lower() for part in re.findall(r"[A-Z]?[a-z]+", key)]
    has_words = texts.stage.told.words_in_lower_case.issuperset(parts)
    if has_words and texts.says(r"snake.?case|camel.?case|kebab.?case|underscores"):
        return True
    gap = r"(<[\w ]+>|\{\w+\}|\*|\b[NX]\b|(?<=_)[NXn]\b)"
    start, end = (re.escape(part) for part in (key.split("_")[0], key.split("_")[-1]))
    return bool(texts.says(rf"\b{start}_{gap}|{gap}_{end}\b") or re.search(r"_?\d+$", key))


def is_a_found_key(texts: TaskTexts, file: Deliverable, key: str) -> bool:
    """Whether a key may be an answer, in a mapping that the solution only spells out."""
    is_compound = re.search(r"[a-z](_|[A-Z])[a-z]", key)
    if is_compound or not any(file.text.strip() in text for text in texts.solution.values()):
        return False
    is_a_search = texts.says(_ASKS) or _has_opaque_inputs(texts)
    is_for_each = texts.says(r"\b(each|every|per)\b") and file.text.count(f'"{key}"') == 1
    return bool(texts.stage.told.describes_a_mapping or (is_a_search and is_for_each))


def is_a_version(texts: TaskTexts, key: str, value: object) -> bool:
    """That of the file's own format, which is the one number that nothing computes."""
    is_named_so = re.fullmatch(r"((schema|format|api|report)_?)?[vV]ersion|schema", key)
    is_told = str(value).lstrip("v") in texts.stage.told.text or texts.in_starter("version")
    return bool(is_named_so and not is_told and is_left_open(texts, key, str(value)))


def is_left_open(texts: TaskTexts, key: str, value: str) -> bool:
    """Whether the instruction asks for a key, and gives no way to work out its value."""
    if is_a_verdict(value):
        return True
    told = texts.stage.told.text
    uses = list(re.finditer(whole_word(key), told, re.IGNORECASE)) if key else []
    if not uses or _ANSWER_KEY.search(key) or _has_opaque_inputs(texts):
        return False
    said = [_said_of(told, use) for use in uses]
    if _TAKES_A_LABEL.search(key):  # Unless it is, say, the currency of Japan.
        is_asked = texts.says(rf"(?:{_ASKS})[^,]{{0,30}}\b{re.escape(key)}\b")
        return not is_asked and not any(re.search(r" [A-Z]", after) for _, after in said)
    is_in_prose = "_" in key and texts.says(re.escape(key).replace("_", " "))
    if is_in_prose or (texts.says(_ASKS) and not _ABOUT_THE_FILE.fullmatch(key)):
        return False
    is_only_named = len(uses) == 1 or all(told[use.start() - 1] in "`\"'" for use in uses)
    return is_only_named and all(
        not _RELATES.search(f"{before} {after}".replace("of type", ""))
        and (_ANY_ONE.match(after) or not re.search(r"[A-Za-z]", _TYPE_WORDS.sub("", after)))
        for before, after in said
    )


def _said_of(told: str, use: re.Match[str]) -> tuple[str, str]:
    """The words on each side of a key, as far as the next name."""
    before = re.split(r"""[.;:,`"'{]| - """, told[: max(use.start() - 1, 0)])[-1]
    after = re.split(r"""[.;](?: |$)| - |`|["']\w+["'] ?:|}""", told[use.end() + 1 :])[0]
    return before, after


def is_chosen(texts: TaskTexts, value: str) -> bool:
    """Of a word that a program gives. A task that asks it to tell something may mean this word."""
    return is_a_verdict(value) or not texts.says(rf"{_ASKS}|\b(name|type|kind) of\b|\bconvert")


def _has_opaque_inputs(texts: TaskTexts) -> bool:
    facts = texts.facts
    return bool(facts.survey.wiring.hosts) or any(
        not entry.data or b"\0" in entry.data for entry in facts.inputs
    )
