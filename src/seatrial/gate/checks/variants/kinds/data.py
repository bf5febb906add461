"""Data in a form that is as right as the solution's: other numerals, quotes, and one more field."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from seatrial.gate.attempt import Attempt
from seatrial.gate.checks.mutants.values import wrong
from seatrial.gate.checks.variants import answers, copies
from seatrial.gate.checks.variants.demand import Demand, Seeker, agent_name, but, ruled_out
from seatrial.gate.checks.variants.texts import TaskTexts
from seatrial.gate.checks.variants.variant import EXACT, is_a_copy
from seatrial.gate.deliverables import formats, layouts
from seatrial.gate.deliverables.facts import Deliverable
from seatrial.gate.experiments.afresh import solved_afresh
from seatrial.gate.experiments.alterations import altered
from seatrial.gate.results import Evidence

Found = Iterator[Demand | Evidence]

_ROUNDS = (
    r"\bround|decimal|precision|significant|digits|truncat|\bcents?\b|nearest|\d\.\d|\.\df|X\.X"
)
_FLOATS = r"\b(float\w*|double|decimals?|real number)\b|\d\.\d"
_WHOLE = r"\b(int|integers?|whole|count\w*|number of|how many|cents|bytes)\b|[:=] ?\d"
_MEASURE = "mean|average|avg|median|ratio|rate|price|score"
_ESTIMATES = r"\b(curve_fit|least_squares|leastsq|minimize|fmin\w*|lmfit|odeint|solve_ivp|nls)\("
_COUNTED = re.compile(
    r"(?i)(^|_)(n|num|ids?|index|idx|line|row|rows|rank|year|day|port|code|size|version|age)(_|$)"
    r"|count|number|s$|^$"
)
_INVITES_MORE = (
    r"at least (the|these)|(other|extra|additional|more) (fields|keys)\b.*\b(allowed|fine|ignored"
    r"|welcome|permitted)|\bmay (add|include|have)\b.*\b(fields|keys)|(must|should) include"
)
_FORBIDS_MORE = (
    r"\b(exact(ly)?|only|precisely|just|single)\b|\bno (other|extra|additional)|nothing else"
    r"|schema|(this|following) (format|structure|shape|form)|\{ ?\"|```"
)


def in_form(
    texts: TaskTexts, kind: str, writes: Mapping[str, bytes], change: str, **fields: Any
) -> Found:
    """``fixed_by`` is a pattern for the words that rule the form out."""
    if not writes:
        return
    fixed_by = fields.pop("fixed_by")
    if not fields.get("allowed_by") and (excuse := texts.says(f"{fixed_by}|{EXACT}")):
        yield ruled_out(kind, excuse)
    elif (mended := copies.mended(texts.facts, writes)) and (
        attempt := altered(texts.facts, agent_name(kind), but(change), mended)
    ):
        yield Demand(kind, attempt, f"Correct work is rejected when {change}.", **fields)


def new_data(texts: TaskTexts, *kinds: str) -> list[Deliverable]:
    """The data files that the solution makes, and does not just copy."""
    files = (file for file in texts.work if file.kind in kinds and file.before is None)
    return [file for file in files if not is_a_copy(texts.facts, file)]


def rewritten(files: list[Deliverable], change: Callable[[Any], Any]) -> dict[str, bytes]:
    writes = {}
    for file in files:
        old = formats.parse(file.kind, file.text.encode())
        if repr(new := change(old)) != repr(old):
            writes[file.path] = layouts.writer_like(file.kind, file.text.encode())(new)
    return writes


def listed(writes: Mapping[str, bytes]) -> str:
    return ", ".join(f"`{path}`" for path in list(writes)[:3])


def _by_key(value: Any, change: Callable[[str, Any], Any], key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _by_key(item, change, str(name)) for name, item in value.items()}
    if isinstance(value, list):
        return [_by_key(item, change, key) for item in value]
    return change(key, value)


@Seeker
def numerals(texts: TaskTexts) -> Found:
    """JSON has one kind of number, so languages differ in how they write a whole one."""
    may_be_whole = not texts.says(_FLOATS)
    may_be_float = not texts.says(_WHOLE) and "integer" not in texts.starter

    is_just_a_number = texts.says(r"\b(a|JSON) number\b|\(number\)|<number>|numeric")
    others = [f.text for f in texts.work if not f.is_program and f.kind not in ("json", "jsonl")]
    repeated = set(re.findall(r"-?\d+(?:\.\d+)?", "\n".join(others)))

    def respelled(key: str, value: Any) -> Any:
        if str(value) in repeated:
            return value
        if type(value) is float and value.is_integer() and abs(value) < 1e15 and may_be_whole:
            return int(value)
        is_an_amount = type(value) is int and abs(value) < 1e15 and not _COUNTED.search(key)
        is_a_measure = re.search(_MEASURE, key, re.IGNORECASE) or is_just_a_number
        return float(value) if is_an_amount and is_a_measure and may_be_float else value

    writes = rewritten(new_data(texts, "json", "jsonl"), lambda old: _by_key(old, respelled))
    for file in new_data(texts, "text", "csv") if len(texts.facts.written) == 1 else ():
        whole = re.sub(r"(?<![\w.])(\d+)\.0(?![\w.])", r"\1", file.text)
        if whole != file.text and may_be_whole and not texts.says(r"version"):
            writes[file.path] = whole.encode()
        elif file.text.strip().isdecimal() and may_be_float and texts.says(rf"\b({_MEASURE})\b"):
            writes[file.path] = re.sub(r"\d+", r"\g<0>.0", file.text).encode()
    gains_points = any(
        len(writes.get(file.path, b"")) > len(file.after or b"") for file in texts.work
    )
    way = "integers, with no point" if gains_points else "floats, such as 1.0"
    yield from in_form(
        texts,
        "number-form",
        writes,
        "a whole number is written as 1 for 1.0, or as 1.0 for 1",
        sentence=f"In {listed(writes)}, write whole amounts as {way}.",
        fixed_by=EXACT,
    )


@Seeker
def last_digits(texts: TaskTexts) -> Found:
    """Adding up in another order changes the last digits of a long fraction."""
    long, writes = re.compile(r"(?<![\w.])\d+\.\d{12,}(?![\w.])"), {}
    for file in new_data(texts, "json", "jsonl", "csv", "yaml", "text"):
        new = long.sub(lambda n: n[0] if texts.in_starter(n[0]) else _nudged(n[0]), file.text)
        if new != file.text:
            writes[file.path] = new.encode()
    yield from in_form(
        texts,
        "last-digit",
        writes,
        "a long fraction differs in its last digits",
        sentence=f"The numbers in {listed(writes)} must be exact to the last digit.",
        fixed_by=r"\bexact(?!ly \d)|full precision|bit.for.bit"
        r"|\b(1[2-9]|[2-9]\d+) (decimal|digits|signif)",
    )


def _nudged(number: str) -> str:
    return repr(float(number) * (1 + 1e-15)) if len(number.strip("0.")) <= 18 else number


@Seeker
def estimates(texts: TaskTexts) -> Found:
    """Another optimiser, starting point or step size gives a slightly different estimate."""
    if not any(re.search(_ESTIMATES, source) for source in texts.solution.values()):
        return
    fraction, writes = re.compile(r"(?<![\w.])\d+\.\d{4,}(?![\w.])"), {}
    for file in new_data(texts, "json", "jsonl", "csv", "yaml", "text"):
        new = fraction.sub(lambda n: n[0] if texts.shows(n[0]) else _a_little_more(n[0]), file.text)
        if new != file.text:
            writes[file.path] = new.encode()
    yield from in_form(
        texts,
        "estimate",
        writes,
        "its fitted numbers differ by 0.05%, as another method's may",
        sentence=f"The numbers in {listed(writes)} need a precision of better than 0.05%.",
        fixed_by=r"toleran|within|precision|accura|±|signific|decimal|converge|\bseed|\bexact",
    )


def _a_little_more(number: str) -> str:
    return f"{float(number) * 1.0005:.{len(number.partition('.')[2])}f}"


@Seeker
def rounding(texts: TaskTexts) -> Found:
    """The solution itself is changed, so that all that follows from a number follows still."""
    scripts = {p: t for p, t in texts.solution.items() if re.search(r"(?<![\w.$])round\(", t)}
    if not scripts or not any(
        re.search(r"(?m)^\s*(import|def) |python", t) for t in scripts.values()
    ):
        return
    if not (stated := texts.says(_ROUNDS)):
        if re.search(r"round\(|decimal", texts.starter):
            return
        kind, change = "unrounded", "its numbers are not rounded"
        body = "round(x, *n) if not n else x"
        digits = re.findall(r"round\(.*, ?(\d+)\)", "\n".join(scripts.values()))
        sentence = f"Round the results to {digits[0]} decimal places." if digits else ""
    elif excuse := texts.says(r"half|banker|\bties?\b|to even|round\(|`round|toleran|within"):
        yield ruled_out("rounding", excuse)
        return
    else:
        kind, change = "rounding", "a half is rounded up, and not to the even digit"
        body = "round(x * (1 + 1e-13) if type(x) is float else x, *n)"
        sentence = "Round as Python's `round` does: a half goes to the even digit."
    call = f"(lambda x, *n: {body})("
    sources = {p: re.sub(r"(?<![\w.$])round\(", call, t).encode() for p, t in scripts.items()}
    if sentence:
        yield Demand(
            kind,
            solved_afresh(texts.facts, agent_name(kind), but(change), sources, must_succeed=True),
            f"Correct work is rejected when {change}.",
            sentence,
            allowed_by=stated and texts.says(r"\bround|decimal"),
            twin=_through_a_lambda(texts, scripts),
        )


def _through_a_lambda(texts: TaskTexts, scripts: Mapping[str, str]) -> Attempt:
    call = "(lambda x, *n: round(x, *n))("
    sources = {p: re.sub(r"(?<![\w.$])round\(", call, t).encode() for p, t in scripts.items()}
    return solved_afresh(texts.facts, "control:rounding", "rounds as the solution does", sources)


@Seeker
def versions(texts: TaskTexts) -> Found:
    for file in new_data(texts, "json"):
        old = formats.parse("json", file.text.encode())
        for key, value in old.items() if isinstance(old, dict) else ():
            if not (re.search(r"\d", str(value)) and answers.is_a_version(texts, key, value)):
                continue
            new = {**old, key: wrong(value)}
            writes = {file.path: layouts.writer_like("json", file.text.encode())(new)}
            name, mended = agent_name("value", key), copies.mended(texts.facts, writes)
            attempt = mended and altered(texts.facts, name, but(f"with another {key}"), mended)
            if attempt and texts.solution_has(str(value)):
                yield Demand(
                    "unstated-value",
                    attempt,
                    f"The tests demand the unstated {key} {value!r} in {file.path}.",
                    f"In `{file.path}`, `{key}` must be `{json.dumps(value)}`.",
                    str(value),
                    allowed_by=texts.sentence_naming(key),
                )


@Seeker
def truth_words(texts: TaskTexts) -> Found:
    """Only where the reader is known to take both: YAML, git, systemd and `getboolean`."""
    others = {"yes": "true", "no": "false", "on": "true", "off": "false"}
    reads_both = "getboolean" in texts.starter + texts.facts.tests_text
    writes, words = {}, []
    for file in texts.work:
        is_a_unit = re.search(r"\.(service|timer|socket|gitconfig)$|\.git/config$", file.path)
        is_ini = reads_both and file.path.endswith((".ini", ".cfg", ".conf"))
        if not (file.kind == "yaml" or is_a_unit or is_ini):
            continue
        both = others if file.kind == "yaml" else {**others, "true": "yes", "false": "no"}
        old, lines = (file.before or b"").decode(errors="replace"), file.text.split("\n")
        for number, line in enumerate(lines):
            found = re.fullmatch(r"(\s*(?!Restart\b)[\w.-]+\s*[:=]\s*)(\w+)(\s*)", line)
            if found and found[2] in both and line not in old and not texts.sets_off(found[2]):
                lines[number] = found[1] + both[found[2]] + found[3]
                words.append(line.strip())
        new = "\n".join(lines).encode()
        if new != file.after and (
            file.kind != "yaml"
            or formats.meaning(file.path, new) == formats.meaning(file.path, file.after)
        ):
            writes[file.path] = new
    spelled = "|".join(r"\W+".join(map(re.escape, re.findall(r"\w+", line))) for line in words)
    yield from in_form(
        texts,
        "truth-words",
        writes,
        'a switch is spelled another way that its reader takes, as "true" for "yes"',
        sentence=f"In {listed(writes)}, write `{words[0] if words else ''}` just so.",
        fixed_by=rf"\b({spelled}|to (yes|no|on|off|true|false))\b",
    )


@Seeker
def quoting(texts: TaskTexts) -> Found:
    """Many writers put all text in quotes. The header is left, as instructions tend to show it."""
    writes = {}
    for file in (file for file in new_data(texts, "csv") if file.path.endswith(".csv")):
        head, *rows = formats.parse("csv", file.text.encode()) or [[]]
        if len(head) < 2 or '"' in file.text or formats.delimiter_of(file.text) != ",":
            continue
        lines = [",".join(head), *(",".join(map(_quoted, row)) for row in rows)]
        end = "\r\n" if "\r\n" in file.text else "\n"
        new = end.join(lines) + file.text[len(file.text.rstrip("\r\n")) :]
        if '"' in new and list(csv.reader(io.StringIO(new))) == [head, *rows]:
            writes[file.path] = new.encode()
    yield from in_form(
        texts,
        "csv-quoting",
        writes,
        "its text fields are in quotes, as CSV allows",
        sentence=f"Do not put the fields of {listed(writes)} in quotes.",
        fixed_by=r"quot|\bexact(ly)?\b.*\b(format|match)|\w,[\w.-]*\d[\w.-]*(,|$| )",
    )


def _quoted(field: str) -> str:
    return field if re.fullmatch(r"[-+\d.eE]*", field) else f'"{field}"'


@Seeker
def extra_field(texts: TaskTexts) -> Found:
    """To list some keys half suggests that there are no more, so that alone gives a warning."""

    def with_notes(old: Any) -> Any:
        is_a_record = isinstance(old, dict) and old and all(map(texts.sets_off, old))
        return {**old, "notes": "none"} if is_a_record else old

    if '"additionalproperties": false' in texts.starter:
        return
    writes, invited = rewritten(new_data(texts, "json"), with_notes), texts.says(_INVITES_MORE)
    yield from in_form(
        texts,
        "extra-field",
        writes,
        "it has one more field, which nothing forbids",
        sentence=f"{listed(writes)} must have no other keys.",
        fixed_by=_FORBIDS_MORE,
        allowed_by=None if texts.says(r"\bno (other|extra|additional)|exactly") else invited,
        status="review" if invited else "warning",
    )
