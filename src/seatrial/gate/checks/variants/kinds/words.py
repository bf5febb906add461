"""Names, keys, values and messages that the solution chose, and that the tests have too."""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from seatrial.gate.checks.variants import answers, definitions
from seatrial.gate.checks.variants.demand import Demand, Seeker, agent_name, but
from seatrial.gate.checks.variants.swap import Swap, other_name
from seatrial.gate.checks.variants.texts import QUOTED, TaskTexts, whole_word
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable

MOST = 6
"""Of one kind. Checking again after a repair tries the next."""

_MOST_VALUES = 2000
_FIELD = re.compile(r"_?[a-z][a-zA-Z0-9]*([_-][a-z0-9]+)*")
_COLUMN = re.compile(r"[A-Za-z][\w -]{1,40}")
_KEY_IN_CODE = re.compile(r"""["'](\w+)["']\s*(?::\s|\])|\.get\(\s*["'](\w+)["']""")
_BARE_KEY = re.compile(r"[{,]\s*(\w+)\s*:")
# A tool or a standard has fixed the keys of these.
_FIXED_KEYS = re.compile(
    r"\.(ipynb|har|geojson|sarif|gltf|tf\.json)$|/\.[\w-]+|^/etc/"
    r"|(package|config|settings|lock|compose|composer|openapi|swagger|schema)\.(json|ya?ml)$"
)
_LABEL = re.compile(r"(?m)^\W*([A-Za-z][A-Za-z _]{2,40}?) ?[:=]|^#+ +([A-Za-z][A-Za-z ]{2,40})$")
_PHRASE = re.compile(r"(?<!\\)\b[A-Za-z][a-zA-Z']*(?: [A-Za-z][a-zA-Z']*)*")
_COMPLAINS = re.compile(r"(?i)\braise\b|\bthrow\b|stderr|>&2|\bexit\(|error")
_USUAL_PORTS = {"21", "22", "25", "53", "80", "443", "3306", "5432", "6379", "8888", "27017"}
_UNSEEN = "Nothing that the agent can see asks for it."


def swapped(
    texts: TaskTexts, kind: str, swap: Swap, what: str, sentence: str, **more: Any
) -> Iterator[Demand]:
    """``what`` is such as 'the key "total"'."""
    subject, afresh = more.pop("subject", swap.old[:80]), more.pop("afresh", False)
    about = but(f'with "{swap.new}" for {what}')
    if attempt := swap.attempt(texts, agent_name(kind, swap.old), about, afresh=afresh):
        message = f'The tests demand {what}: the same work with "{swap.new}" fails. {_UNSEEN}'
        more = {"status": "fail", **more}
        yield Demand(kind, attempt, message, sentence, subject, swap=swap, **more)


def _unseen(texts: TaskTexts, words: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Each comes with where it is."""
    first: dict[str, str] = {}
    for word, where in words:
        first.setdefault(word, where)
    chosen = (
        (word, where)
        for word, where in first.items()
        if len(word) > 1 and texts.tests_have(word)
        if texts.solution_has(word) and not texts.shows(word)
    )
    return list(islice(chosen, MOST))


@Seeker
def names(texts: TaskTexts) -> Iterator[Demand]:
    allowed_by = texts.says(r"public (interface|api)|\binternals?\b|implementation is")
    found = _unseen(texts, definitions.names(texts))
    # A setting's label may well be a word that the instruction uses in passing.
    found += [
        (label, where)
        for label, where in dict(definitions.labels(texts)).items()
        if texts.tests_have(label) and not (texts.sets_off(label) or texts.in_starter(label))
    ]
    for name, where in found[:MOST]:
        swap, sentence = Swap(name, other_name(name), in_code=True), f"{where} must be `{name}`."
        what = f'the name "{name}"'
        yield from swapped(texts, "unstated-name", swap, what, sentence, allowed_by=allowed_by)


@Seeker
def interfaces(texts: TaskTexts) -> Iterator[Demand]:
    """Only lint's reading of the tests tells that these are meant for the agent's program."""
    kinds = {"flag": "option", "variable": "environment variable", "endpoint": "route"}
    for kind, noun in kinds.items():
        for old in [hit.subject for hit in texts.suspects(f"unstated-{kind}")][:MOST]:
            if old in _USUAL_PORTS or texts.shows(old) or not texts.solution_has(old):
                continue
            new, named = (str(int(old) + 1), "port") if old.isdecimal() else (other_name(old), noun)
            swap = Swap(old, new, in_code=True)
            # A long option is read as an attribute, whose name must follow.
            if old.startswith("--"):
                swap = Swap(old[2:], other_name(old[2:].replace("-", "")), in_code=True)
            what, sentence = f'the {named} "{old}"', f"Use the {named} `{old}`."
            yield from swapped(texts, f"unstated-{kind}", swap, what, sentence, subject=old)


@Seeker
def keys(texts: TaskTexts) -> Iterator[Demand]:
    if answers.follows_a_standard(texts):
        return
    found = (
        (key, file.path)
        for file in texts.work
        if not _FIXED_KEYS.search(file.path)
        for key in _keys_in(texts, file)
        if not answers.is_spelled_out(texts, key)
    )
    for key, path in _unseen(texts, found):
        noun = "column" if path.endswith("sv") else "key"
        what, sentence = f'the {noun} "{key}" in {path}', f"In `{path}`, use the {noun} `{key}`."
        yield from swapped(texts, "unstated-key", Swap(key, other_name(key)), what, sentence)


def _keys_in(texts: TaskTexts, file: Deliverable) -> list[str]:
    if file.is_program:
        found = [a or b for a, b in _KEY_IN_CODE.findall(file.text)]
        found += [hit.subject for hit in texts.suspects("unstated-key") if hit.subject in file.text]
        found += _BARE_KEY.findall(file.text) if file.kind == "code" else []
        fields = filter(_FIELD.fullmatch, dict.fromkeys(found))
        return [k for k in fields if texts.tests_have(k) and not answers.is_in_a_table(texts, k)]
    if file.kind == "csv":
        rows = formats.parse("csv", file.text.encode())
        return [name for name in rows[0] if _COLUMN.fullmatch(name)] if has_header(rows) else []
    # YAML is mostly some tool's settings.
    if file.kind == "yaml" and not texts.suspects("unstated-key"):
        return []
    found = [key for key, _ in _entries(file) if _FIELD.fullmatch(key)]
    spelled = filter(texts.solution_has, islice(dict.fromkeys(found), _MOST_VALUES))
    return [key for key in spelled if not answers.is_a_found_key(texts, file, key)]


def has_header(rows: list[list[str]]) -> bool:
    if len(rows) < 2 or not all(re.match(r"[^\W\d]", name) for name in rows[0]):
        return False
    columns = list(zip(*rows[1:], strict=False))
    has_numbers = any(all(re.match(r"-?\d", cell) for cell in column) for column in columns)
    return has_numbers or all(map(_FIELD.fullmatch, rows[0]))


def _entries(file: Deliverable) -> Iterator[tuple[str, Any]]:
    """Each key of a data file, with a value that stands under it."""
    if file.kind not in ("json", "jsonl", "yaml", "csv"):
        return
    document = formats.parse(file.kind, file.text.encode())
    if file.kind == "csv":
        document = [dict(zip(document[0], row, strict=False)) for row in document[1:]]
    pending = [("", document)]
    for key, value in pending:
        yield key, value
        if isinstance(value, dict):
            pending += [(str(name), item) for name, item in value.items()]
        elif isinstance(value, list):
            pending += [(key, item) for item in value]


@Seeker
def values(texts: TaskTexts) -> Iterator[Demand]:
    if answers.follows_a_standard(texts):
        return
    for value, where in _unseen(texts, _labels(texts)):
        what = f'the value "{value}" {where}'.replace("`", "")
        key = next(iter(re.findall(r"^for `(.*?)`", where)), "")
        yield from swapped(
            texts,
            "unstated-value",
            Swap(value, answers.other_value(value)),
            what,
            f"Use the value `{value}` {where}.",
            allowed_by=texts.sentence_naming(key) if key else None,
            status="fail" if key or answers.is_a_verdict(value) else "review",
        )


def _labels(texts: TaskTexts) -> Iterator[tuple[str, str]]:
    for file in texts.work:
        if _FIXED_KEYS.search(file.path):
            continue
        words = (entry for entry in _entries(file) if isinstance(entry[1], str))
        for key, value in islice(dict.fromkeys(words), _MOST_VALUES):
            if not texts.solution_has(value):
                continue
            is_a_label = answers.may_be_a_label(texts, value)
            if is_a_label and answers.is_left_open(texts, key, value):
                yield value, f"for `{key}` in `{file.path}`"
        word = file.text.strip()
        if answers.is_a_verdict(word) and answers.may_be_a_label(texts, word):
            yield word, f"in `{file.path}`"
    expected = {text.strip() for text in texts.expected}
    for program in texts.programs:
        taken = _keys_in(texts, program)
        for value in _strings(program):
            is_a_word = value in expected and value not in taken and " " not in value
            is_a_label = is_a_word and answers.may_be_a_label(texts, value)
            if is_a_label and answers.is_chosen(texts, value):
                yield value, f"in `{program.path}`"


def _strings(program: Deliverable) -> list[str]:
    if program.kind == "python" and (tree := formats.parse_python(program.text)):
        prose = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        found = (n.value for n in ast.walk(tree) if isinstance(n, ast.Constant) and n not in prose)
        return [value for value in found if isinstance(value, str)]
    echoed = re.findall(r"\becho +([A-Za-z][\w :-]*)", program.text)
    return [*(a or b for a, b in QUOTED.findall(program.text)), *map(str.strip, echoed)]


@Seeker
def messages(texts: TaskTexts) -> Iterator[Demand]:
    suspects = [hit.subject for hit in texts.suspects("unstated-message")]
    for words, path in islice(dict(_wordings(texts)).items(), MOST):
        new = words.replace(" ", "-") if " " in words else answers.other_value(words)
        same = [text for text in suspects if words.lower() in text.lower()]
        yield from swapped(
            texts,
            "unstated-message",
            Swap(words, new, any_case=True),
            f'the words "{words}" from {path}',
            f"The text from `{path}` must have the words `{words}`.",
            subject=(same or [words[:80]])[0],
            suspects=tuple(f"unstated-message:{text}" for text in same),
        )


def _wordings(texts: TaskTexts) -> Iterator[tuple[str, str]]:
    """In a program, any phrase that it prints. In a text, only labels, as the rest is answers."""
    phrases = dict.fromkeys(p for text in texts.expected for p in _PHRASE.findall(text[:500]))
    for file in texts.work:
        if file.is_program:
            printed = "\n".join(_strings(file)).lower()
            found = [p for p in phrases if p.lower() in printed and _is_printed(file, printed, p)]
        elif file.kind == "text" and file.before is None and _is_a_report(file):
            labels = dict.fromkeys((a or b).strip() for a, b in _LABEL.findall(file.text))
            found = [p for p in labels if texts.solution_has(p) and texts.tests_have(p)]
            found = [p for p in found if not answers.is_a_found_key(texts, file, p)]
        else:
            found = []
        for phrase in found:
            is_part = any(phrase != other and phrase.lower() in other.lower() for other in found)
            if not (is_part or texts.shows(phrase) or answers.is_common_knowledge(texts, phrase)):
                yield phrase, file.path


def _is_a_report(file: Deliverable) -> bool:
    return formats.suffix_of(file.path) in ("txt", "md", "log", "out") and file.path[:5] != "/etc/"


def _is_printed(program: Deliverable, strings: str, phrase: str) -> bool:
    """One word alone is wording only as a label, or in a complaint."""
    word = whole_word(phrase.lower())
    if len(phrase) < 4 or not re.search(word, strings):
        return False
    if " " in phrase or re.search(rf"(?m)^{word}: ", strings):
        return True
    lines = (line for line in program.text.lower().split("\n") if _COMPLAINS.search(line))
    return any(re.search(rf"""["'].*( {word}|{word} )""", line) for line in lines)
