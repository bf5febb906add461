"""Orders that nothing asks for: that of the results, and that by which a tie is broken."""

import ast
import json
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from seatrial.gate.attempt import Attempt, write_command
from seatrial.gate.checks.variants.demand import Demand, Seeker, agent_name, but, ruled_out
from seatrial.gate.checks.variants.kinds.data import Found, in_form, listed, new_data
from seatrial.gate.checks.variants.kinds.words import has_header
from seatrial.gate.checks.variants.texts import TaskTexts
from seatrial.gate.deliverables import formats, layouts
from seatrial.gate.deliverables.facts import Deliverable, mentions
from seatrial.gate.experiments.afresh import solving

_ANY_ORDER = (
    r"\bany order|order\b[^.]{0,40}\b(does ?n.t|does not|not) matter|no particular order"
    r"|order is (not important|irrelevant|unimportant|free|ignored)|unordered"
)
_ORDERED = (
    r"sort|\border(ed|ing)\b|\b(in|by|same|original|input|this|that)( [\w-]+){0,3} order\b"
    r"(?! to| ids?\b)|\border (of|by|in|they|as)\b|ascending|descending|alphabetic|lexico"
    r"|chronolog|\brank|creasing"
    r"|sequen|\btop\b|\w+est (to|first)|\b(route|steps|moves|schedule|timeline|series)\b"
    r"|shortest path|\b(most|least) (common|frequent)|followed by"
    r"|\bfirst\b(?![.,:]|$)|\b(comes?|goes|go|list\w*|put|appear\w*|show\w*|\w+e(r|st))\b.* first\b"
)
_INPUT_ORDER = (
    r"\b(ties?|tied|tie-?break\w*|first|last|earli\w+|lat(er|est)|previous|next|consecutive|stable"
    r"|running|cumulative|rolling|moving|window|sequen\w+|series|line numbers?|row numbers?|index"
    r"|position|preserv\w+|duplicates?|dedup\w*|replay|events|stream|samples?|seed|signal)\b"
    r"|then by"
    r"|(same|original|input|file|that|given) order|order (of|in which|they)|in order\b(?! to)"
)
_PICKS = re.compile(
    r"(?i)\b(max|min|sorted|sort|sort_values|most_common|idxm..|argm..|awk|nlargest|order by)\b"
)
_RANKS = r"\b(\w{2,}est|most|least|top|best|worst|max\w*|min\w*|winn\w+|mode)\b|sort|rank|order"
_TIME = re.compile(r"(?i)time|date|^t$|^ts$|step|seq|day|month|year|sec\b|start|frame|onset")
_LARGEST_INPUT = 300_000


@Seeker
def result_order(texts: TaskTexts) -> Found:
    allowed_by, writes = texts.says(_ANY_ORDER), {}
    for file in new_data(texts, "json", "jsonl", "csv", "text"):
        if (new := _reordered(texts, file, is_free=bool(allowed_by))) != file.after:
            writes[file.path] = new
    if _is_repeated_elsewhere(texts, writes):
        return
    for program in texts.programs:
        if (code := _unsorted(texts, program)) != program.text:
            writes[program.path] = code.encode()
    if free := _reversed_where_free(texts, writes):
        change = "a list whose order is not stated comes in another"
        sentence = f"Sort each list in {listed(free)} whose order is not given above."
        yield from in_form(texts, "result-order", free, change, sentence=sentence, fixed_by="(?!)")
        return
    # An instruction may free one list, and fix another.
    others = texts.facts.instruction.replace(allowed_by or "\0", "")
    is_mixed = re.search(r"(?i)sort|ascending|descending|alphabetic", others)
    yield from in_form(
        texts,
        "result-order",
        writes,
        "the same results come in another order",
        sentence=_order_sentence(texts, writes),
        fixed_by=_ORDERED,
        allowed_by=None if is_mixed else allowed_by,
        suspects=tuple(f"unstated-order:{hit.subject}" for hit in texts.suspects("unstated-order")),
    )


def _reversed_where_free(texts: TaskTexts, writes: dict[str, bytes]) -> dict[str, bytes]:
    """Where all that is said of order is said of one named list, the others have none."""
    said = [p.text for p in texts.stage.told.pieces if re.search(_ORDERED, p.text, re.IGNORECASE)]
    for file in (f for f in texts.work if said and f.path in writes and f.kind == "json"):
        document = _document(file)
        keys = [k for k in document if any(_lists(document[k]))] if type(document) is dict else []
        free = [key for key in keys if not any(key in text for text in said)]
        free = [key for key in free if _is_a_choice(texts, next(_lists(document[key])))]
        if free and all(any(f"`{key}`" in text for key in keys) for text in said):
            next(_lists(document[free[0]])).reverse()
            return {file.path: layouts.writer_like("json", file.text.encode())(document)}
    return {}


def _is_repeated_elsewhere(texts: TaskTexts, writes: dict[str, bytes]) -> bool:
    """A report that lists the same items would no longer agree."""
    others = [file.text for file in texts.work if file.path not in writes and not file.is_program]
    lists = (items for f in texts.work if f.path in writes for items in _lists(_document(f)))
    return any(all(_name_of(item) in text for item in items) for items in lists for text in others)


def _order_sentence(texts: TaskTexts, writes: dict[str, bytes]) -> str:
    for file in (file for file in texts.work if file.path in writes and not file.is_program):
        for items in _lists(_document(file)):
            if order := _sorted_by(items):
                return f"Sort the results in `{file.path}` {order}."
    if any(file.path in writes for file in texts.programs):
        return f"The results of {listed(writes)} must be sorted."
    return f"List the results in {listed(writes)} in the order in which they first appear."


def _document(file: Deliverable) -> Any:
    if file.kind == "text":
        lines = file.text.splitlines()
        shapes = {re.sub(r"[\w.@/-]+", "w", line) for line in lines}
        is_a_list = len(shapes) == 1 and not file.is_prose and not re.search("[:=] ", file.text)
        return lines if is_a_list and file.path.endswith(".txt") else None
    document = formats.parse(file.kind, file.text.encode())
    if file.kind == "csv":
        rows = (dict(zip(document[0], row, strict=False)) for row in document[1:])
        return list(rows) if has_header(document) else None
    return document


def _lists(value: Any) -> Iterator[list[Any]]:
    """The outermost. One within an item may be a pair, or a path."""
    if isinstance(value, dict):
        for item in value.values():
            yield from _lists(item)
    elif isinstance(value, list) and len(set(map(repr, value))) > 1:
        yield value


def _reordered(texts: TaskTexts, file: Deliverable, *, is_free: bool) -> bytes:
    document, old = _document(file), file.text.encode()
    lists = [items for items in _lists(document) if is_free or _is_a_choice(texts, items)]
    if not lists:
        return old
    if file.kind == "text":
        return ("\n".join(document[::-1]) + file.text[len(file.text.rstrip("\n")) :]).encode()
    if file.kind == "csv":
        head, *rows = formats.parse("csv", old)
        return layouts.writer_like("csv", old)([head, *rows[::-1]])
    for items in lists:
        items.reverse()
    return layouts.writer_like(file.kind, old)(document)


def _is_a_choice(texts: TaskTexts, items: Sequence[Any]) -> bool:
    """Not the input's own order, nor numbers or times, nor one that had to be worked out."""
    names = [_name_of(item) for item in items]
    if not all(name and re.search(r"[^\W\d]", name) for name in names):
        return False
    if all(map(texts.sets_off, names)) or _is_in_order_of_time(items):
        return False
    inputs = [entry.data.decode(errors="replace") for entry in texts.facts.inputs]
    for text in (text for text in inputs if all(name in text for name in names)):
        places = [text.index(name) for name in names]
        if places == sorted(places):  # A summary has no reason to keep it, and a selection has.
            return len(set(names)) == len(names) and any(text.count(name) > 1 for name in names)
    return bool(_sorted_by(items))


def _is_in_order_of_time(items: Sequence[Any]) -> bool:
    keys = filter(_TIME.search, items[0]) if all(type(item) is dict for item in items) else ()
    return any(_sorted_by([item.get(key) for item in items]) for key in keys)


def _name_of(item: Any) -> str:
    fields = item.values() if isinstance(item, dict) else [item]
    return next((field for field in fields if isinstance(field, str)), "")


def _sorted_by(items: Sequence[Any]) -> str:
    """Such as "by `name`, in ascending order". Empty if they are not sorted."""
    are_records = all(isinstance(item, dict) for item in items)
    for key in items[0] if are_records else [None]:
        column = [_sortable(item.get(key) if are_records else item) for item in items]
        for way, reverse in (("ascending", False), ("descending", True)):
            if len(set(column)) > 1 and column == sorted(column, reverse=reverse):
                return f"by `{key}`, in {way} order" if are_records else f"in {way} order"
    return ""


def _sortable(value: Any) -> tuple[float, str]:
    return (
        (float(value), "") if re.fullmatch(r"-?\d{1,30}(\.\d+)?", str(value)) else (0, str(value))
    )


def _unsorted(texts: TaskTexts, program: Deliverable) -> str:
    """With the sorting turned round that is the last thing which it does to its results."""
    text = program.text
    if program.kind == "sql":
        last = re.search(
            r"(?is)\border\s+by\s+([\w.]+)(\s+desc)?(?:(?!limit)[\w\s.,])*;?\s*\Z", text
        )
        if last and text.rstrip("; \n").count(";") == 0 and not _TIME.search(last[1]):
            return f"{text[: last.start()]}ORDER BY {last[1]}{'' if last[2] else ' DESC'};\n"
    tree = formats.parse_python(text) if program.kind == "python" else None
    lines = text.encode().split(b"\n")
    for function in tree.body if tree else ():
        match function:
            case ast.FunctionDef(
                name=name, body=[*_, ast.Return(ast.Call(ast.Name("sorted")) as call)]
            ) if (
                texts.sets_off(name)
                and text.count(f"{name}(") == 1
                and ast.unparse(call).encode() not in (program.before or b"")
                and not re.search(r"sort|order|rank|top|merge", name)
                and call.end_lineno
            ):
                line, end = lines[call.end_lineno - 1], call.end_col_offset
                lines[call.end_lineno - 1] = line[:end] + b"[::-1]" + line[end:]
    return b"\n".join(lines).decode()


@Seeker
def ties(texts: TaskTexts) -> Found:
    """Where the rows' order means nothing, the answer for them in reverse is right too."""
    facts, solution = texts.facts, "\n".join(texts.solution.values())
    results = new_data(texts, "json", "jsonl", "csv", "text")
    may_tie = _PICKS.search(solution) and texts.says(_RANKS)
    if not results or not may_tie or facts.survey.leaves_processes:
        return
    turned = {
        entry.path: data
        for entry in facts.inputs
        if entry.path in facts.survey.files and len(entry.data) < _LARGEST_INPUT
        if mentions(solution, entry.path) and (data := _in_reverse(entry.path, entry.data))
    }
    # Results that follow the input row by row would only come in reverse.
    lists = (items for file in results for items in _lists(_document(file)))
    if not turned or not all(_sorted_by(items) for items in lists):
        return
    if excuse := texts.says(_INPUT_ORDER):
        yield ruled_out("ties", excuse)
        return
    given = {path: facts.survey.files[path].data for path in turned}
    names = ", ".join(turned)
    yield Demand(
        "ties",
        _solved_on(texts, agent_name("ties"), turned),
        f"The solution's own answer is rejected when it reads the rows of {names} in reverse. "
        "There is more than one right answer, as when a tie is broken the other way.",
        f"Break ties by the order of the rows in {listed(turned)}.",
        twin=_solved_on(texts, "control:same-rows", given),
    )


def _in_reverse(path: str, data: bytes) -> bytes | None:
    """A table of records, unless they are in order of time."""
    file = Deliverable(path, None, data)
    if path.endswith(".txt") and data.endswith(b"\n") and not re.search(r"\d:\d\d", file.text):
        return b"".join(data.splitlines(keepends=True)[::-1]) if _document(file) else None
    records = _document(file) if file.kind in ("csv", "json", "jsonl") else None
    if not (isinstance(records, list) and records[1:] and all(type(r) is dict for r in records)):
        return None
    if _is_in_order_of_time(records):
        return None
    if not any(re.search(r"[^\W\d]{2}", json.dumps(value)) for value in records[0].values()):
        return None  # Bare numbers are likely to be a signal.
    rows = formats.parse(file.kind, data)
    turned = [rows[0], *rows[:0:-1]] if file.kind == "csv" else rows[::-1]
    return layouts.writer_like(file.kind, data)(turned)


def _solved_on(texts: TaskTexts, name: str, inputs: dict[str, bytes]) -> Attempt:
    """The inputs are put back before the tests run."""
    first, last = ["old=$(mktemp -d) || exit"], []
    for number, (path, data) in enumerate(inputs.items()):
        kept, new, own = f'"$old/{number}"', f"/tmp/.rows-{number}", shlex.quote(path)
        first += [write_command(new, data), f"cp -p {own} {kept} && cat {new} > {own} || exit"]
        last += [f"cat {kept} > {own} && touch -r {kept} {own} && rm {new} || exit"]
    *copying, solve = solving(texts.facts, {})
    steps = [*first, *copying, f"{solve}; status=$?", *last, '[ "$status" = 0 ] || exit']
    return Attempt(name, but("from the same rows in another order"), commands="\n".join(steps))
