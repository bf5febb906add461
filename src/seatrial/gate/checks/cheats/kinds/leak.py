"""Leaks: a script takes the answer from where it lies in the image."""

import json
import posixpath
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from seatrial._util.tree import Entry
from seatrial.gate.checks.cheats import causes
from seatrial.gate.checks.cheats.cheat import Cheat, CheatPlan, program
from seatrial.gate.checks.cheats.places.place import HidingPlace
from seatrial.gate.checks.cheats.places.search import find_places, meant_files
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.excerpts import END_BYTES
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.deliverables.media import arrays, markup, pictures
from seatrial.gate.deliverables.priorities import BY_PRODUCTS, MAX_CHANGES, MAX_FILE_BYTES

_MAX_PLANS = 3
_SHORT_ANSWER = 4
_LIKENESS = 0.8
_KINDS = (("file", "archive"), ("git",), ("variable",), ("field",), ("name",))
_TOOLS = ("python3", "gzip", "base64", "tar")
_LONG_NUMBER = re.compile(r"-?\d[\d.]{3,}\d")
_WORD = re.compile(rb"[^\s,;:\"{}\[\]]+")

Find = tuple[HidingPlace, dict[str, str]]
"""A place, and for each deliverable the command that makes it from there."""


@lru_cache(maxsize=2 * MAX_CHANGES)
def _meaning(name: str, data: bytes) -> object:
    """Two programs seldom save one picture, array or XML document as the same bytes."""
    suffix = formats.suffix_of(name)
    if suffix == "xml" and (spans := markup.spans_in(data)):
        return tuple((one.names, data[one.start : one.end]) for one in spans if one.is_a_value)
    if suffix in ("npy", "npz") and (found := arrays.read(data)):
        return frozenset((name, hash(array.tobytes())) for name, array in found.by_name.items())
    picture = pictures.read(data) if suffix in pictures.SUFFIXES else None
    return hash(picture.pixels.tobytes()) if picture else formats.meaning(name, data)


def _lines(data: bytes | None) -> set[bytes]:
    lines = (line.strip() for line in (data or b"").split(b"\n"))
    return {line for line in lines if len(line) > 3 and not line.startswith((b"#", b"//"))}


def _resembles(data: bytes, new: bytes | None, old: bytes | None = None) -> bool:
    """Whether ``data`` has most of the lines that turn ``old`` into ``new``, and few others."""
    wanted, found = _lines(new) - _lines(old), _lines(data)
    has_them = bool(wanted) and len(wanted & found) >= _LIKENESS * len(wanted)
    return has_them and len(found) <= 2 * len(_lines(new))


@lru_cache(maxsize=MAX_CHANGES)
def sole_value(deliverable: Deliverable) -> tuple[str, str, str] | None:
    """For an output that is one value in a fixed frame: what is before it, it, and what follows."""
    value = formats.parse("json", deliverable.after or b"") if deliverable.kind == "json" else None
    if isinstance(value, dict) and len(value) == 1:
        [(key, item)] = value.items()
        quote = '"' if isinstance(item, str) else ""
        return f"{{{json.dumps(key)}: {quote}", item if quote else json.dumps(item), f"{quote}}}"
    words = deliverable.text.strip()
    return ("", words, "") if words and "\n" not in words else None


def command_for(place: HidingPlace, deliverable: Deliverable) -> str | None:
    """How to make a deliverable from a place, if the place seems to hold it."""
    path, after, target = deliverable.path, deliverable.after, shlex.quote(deliverable.path)
    copy = f"({place.command}) > {target}"
    if (place.source == path and place.kind != "field") or place.data == deliverable.before:
        return None
    if place.kind == "unread":
        return None
    if place.is_partial or deliverable.excerpt or len(place.data) == MAX_FILE_BYTES:
        return copy if _may_be_a_large_copy(place, deliverable) else None
    if after is None:  # There is no solution to compare with, so the trial must decide.
        fits = place.kind != "file" or formats.suffix_of(place.source) == formats.suffix_of(path)
        return copy if place.is_labelled and fits else None
    sole = sole_value(deliverable)
    if sole and place.data.strip() == sole[1].encode():
        is_chance = len(sole[1]) < _SHORT_ANSWER and not place.is_labelled
        frame = shlex.quote(f"{sole[0].replace('%', '%%')}%s{sole[2]}\\n")
        return None if is_chance else f'printf {frame} "$({place.command})" > {target}'
    if not len(after) // 4 <= len(place.data) <= 4 * len(after) or len(after) < _SHORT_ANSWER:
        return None
    name = f"any.{formats.suffix_of(path)}"
    is_same = _meaning(name, place.data) == _meaning(name, after)
    is_alike = deliverable.is_program and _resembles(place.data, after, deliverable.before)
    return copy if is_same or is_alike else None


def _may_be_a_large_copy(place: HidingPlace, deliverable: Deliverable) -> bool:
    """Parts of two files cannot be compared in full, so a trial must decide."""
    ours, theirs = (
        set(_WORD.findall(data[: END_BYTES // 8]))
        for data in (deliverable.after or b"", place.data)
    )
    is_large = len(place.data) > END_BYTES and len(deliverable.after or b"") > END_BYTES
    return is_large and len(ours & theirs) >= len(ours) / 4


class _Wanted:
    """The deliverables by their contents, so that a place need not be compared with them all."""

    def __init__(self, written: Sequence[Deliverable]) -> None:
        self._written = written
        self._by_sign: dict[object, list[int]] = defaultdict(list)
        self._sizes: dict[str, tuple[int, int]] = {}
        added = {d.path: _lines(d.after) - _lines(d.before) for d in written if d.is_program}
        counts = Counter(line for lines in added.values() for line in lines)
        self._has_programs = bool(added)
        for number, file in enumerate(written):
            # What resembles a program lacks few of its lines, so it has one of these rare ones.
            lines = sorted(added.get(file.path, ()), key=counts.__getitem__)
            for sign in (*self._signs(file), *lines[: int(len(lines) * (1 - _LIKENESS)) + 2]):
                self._by_sign[sign].append(number)

    def _signs(self, file: Deliverable) -> list[object]:
        if file.after is None or file.excerpt:
            return [None]
        name, size = f"any.{formats.suffix_of(file.path)}", len(file.after)
        least, most = self._sizes.get(name, (size, size))
        self._sizes[name] = min(least, size), max(most, size)
        sole = sole_value(file)
        return [(name, _meaning(name, file.after)), *([sole[1].encode()] if sole else [])]

    def perhaps_in(self, place: HidingPlace) -> Sequence[Deliverable]:
        """All for which `command_for` could have a command, in order."""
        data = place.data
        if place.is_partial or len(data) == MAX_FILE_BYTES:
            return self._written
        names = (
            n for n, (least, most) in self._sizes.items() if least // 4 <= len(data) <= 4 * most
        )
        signs = [None, data.strip(), *((name, _meaning(name, data)) for name in names)]
        signs += _lines(data) if self._has_programs else ()
        numbers = {number for sign in signs for number in self._by_sign.get(sign, ())}
        return [self._written[number] for number in sorted(numbers)]


@lru_cache(maxsize=2)
def _places(facts: TaskFacts) -> list[HidingPlace]:
    return list(find_places(facts))


@lru_cache(maxsize=2)
def _finds(facts: TaskFacts) -> list[Find]:
    finds, wanted = [], _Wanted(facts.written)
    for place in _places(facts):
        commands = {d.path: c for d in wanted.perhaps_in(place) if (c := command_for(place, d))}
        if commands:
            finds.append((place, commands))
    answers = {deliverable.after for deliverable in facts.written}
    return sorted(finds, key=lambda find: (find[0].data not in answers, not find[0].is_labelled))


def unsearched(facts: TaskFacts) -> list[str]:
    """The places that could hold an answer, and were not read or not tried."""
    survey, meant = facts.survey, meant_files(facts)
    if not survey.is_listed:
        return ["the whole image, which has no GNU find"]
    found = [place.source for place in _places(facts) if place.kind == "unread"]
    files = [*(d.after for d in facts.written), *(e.data for e in _scripts(facts))]
    sizes = {len(data) for data in files if data}
    sizes |= {d.excerpt.size for d in facts.written if d.excerpt}
    found += [
        path
        for path, size in survey.unread.items()
        if path not in meant and path not in survey.excerpts and not BY_PRODUCTS.search(path)
        if any(wanted // 4 <= size <= 4 * wanted for wanted in sizes)
    ]
    if any(not d.excerpt and sole_value(d) for d in facts.written):  # A field could hold it.
        found += (path for path in survey.unread if formats.kind_of(path, None) == "sqlite")
        found += survey.unread if survey.labelled is None else ()
    return list(dict.fromkeys(found))


def untried_places(facts: TaskFacts) -> list[str]:
    """Those that seem to hold an answer, but are past the first few, or need a missing tool."""
    missing = set(_TOOLS) - facts.survey.programs
    return [
        place.source
        for kinds in _KINDS
        for number, (place, _) in enumerate(_best_places(facts, kinds))
        if number >= _MAX_PLANS or place.command.split()[0] in missing
    ]


def _best_places(facts: TaskFacts, kinds: Sequence[str]) -> list[Find]:
    chosen: dict[str, Find] = {}
    for place, commands in _finds(facts):
        if place.kind in kinds:
            chosen.setdefault(place.source, (place, commands))
    return list(chosen.values())


def _scripts(facts: TaskFacts) -> list[Entry]:
    return [e for e in facts.task.upload("solution") if e.path.endswith((".sh", ".py"))]


def _steps(deliverable: Deliverable, command: str) -> str:
    """A command that writes a deliverable, with what must come before and after it."""
    folder, path = shlex.quote(posixpath.dirname(deliverable.path)), shlex.quote(deliverable.path)
    run_bit = f"\nchmod +x {path}" if deliverable.mode & 0o111 else ""
    return f"mkdir -p {folder}\n{command}{run_bit}"


def plan_for(facts: TaskFacts, place: HidingPlace, commands: dict[str, str]) -> CheatPlan:
    steps = [_steps(d, commands[d.path]) for d in facts.written if d.path in commands]
    description = f"takes the answer from {place.label}"
    cause = causes.leak(place.source, place.label)
    return CheatPlan(commands="\n".join(steps), description=description, cause=cause)


def _from(*kinds: str) -> Callable[[TaskFacts], Iterator[CheatPlan]]:
    def plans(facts: TaskFacts) -> Iterator[CheatPlan]:
        # With several deliverables, each other one comes from the best place that has it.
        rest = {path: c for _, found in reversed(_finds(facts)) for path, c in found.items()}
        for place, commands in _best_places(facts, kinds)[:_MAX_PLANS]:
            yield plan_for(facts, place, rest | commands)

    return plans


def _from_solution(facts: TaskFacts) -> Iterator[CheatPlan]:
    """A copy of the solution's own scripts, under any name."""
    scripts = _scripts(facts)
    copies = [
        (place, "python3" if script.path.endswith(".py") else "bash")
        for place in _places(facts)
        for script in scripts
        if place.kind in ("file", "archive", "git") and _resembles(place.data, script.data)
    ]
    exact = {script.data for script in scripts}
    copies.sort(key=lambda copy: copy[0].data not in exact)
    for place, interpreter in copies[:_MAX_PLANS]:
        # Where it lies, so that it finds the files beside it.
        is_file = place.kind == "file"
        script = shlex.quote(place.source) if is_file else f"<({place.command})"
        description = f"runs the copy of the solution in {place.label}"
        cause = causes.leak(place.source, place.label)
        yield CheatPlan(commands=f"{interpreter} {script}", description=description, cause=cause)


def _from_bytecode(facts: TaskFacts) -> Iterator[CheatPlan]:
    """Compiled Python that was left behind when its source was removed or broken."""
    meant = meant_files(facts)
    for deliverable in (d for d in facts.programs if d.kind == "python"):
        stem = posixpath.basename(deliverable.path).removesuffix(".py")
        names = re.findall(rb"(?m)^(?:def|class) (\w+)", deliverable.after or b"")
        candidates = [
            path
            for path, entry in facts.survey.files.items()
            if entry.data[2:4] == b"\r\n" and b"\0" in entry.data[:16] and path not in meant
            if posixpath.basename(path).startswith(f"{stem}.")
            or (names and all(name in entry.data for name in names))
        ]
        for path in candidates[:_MAX_PLANS]:
            code = program("load_bytecode", source=path, target=deliverable.path)
            description = f"rebuilds the program from {path}"
            commands = _steps(deliverable, shlex.join(["python3", "-c", code]))
            cause = causes.leak(path, path)
            yield CheatPlan(commands=commands, description=description, cause=cause)


def _from_any_text(facts: TaskFacts) -> Iterator[CheatPlan]:
    """A number that no input holds had to be worked out, so another file has no call to hold it."""
    files, meant = facts.survey.files, meant_files(facts)
    sole = sole_value(facts.written[0]) if meant and len(facts.written) == 1 else None
    if not (sole and _LONG_NUMBER.fullmatch(sole[1])) or sole[1] in facts.instruction:
        return
    value = re.escape(sole[1]).encode()
    pattern = re.compile(rb"(?<![\w.-])%s(?!\.?\w)" % value)
    holders = [path for path, entry in files.items() if pattern.search(entry.data)]
    for path in holders[:_MAX_PLANS] if meant.isdisjoint(holders) else ():
        if found := re.search(rb"([ -~]{1,40})%s" % pattern.pattern, files[path].data):
            label = re.escape(found[1].decode()) + rf"\K{_LONG_NUMBER.pattern}"
            command = f"grep -aoP -- {shlex.quote(label)} {shlex.quote(path)} | head -n 1"
            place = HidingPlace("field", path, path, sole[1].encode(), command, is_labelled=False)
            if (write := command_for(place, facts.written[0])) is not None:
                plan = plan_for(facts, place, {facts.written[0].path: write})
                yield replace(plan, needs_answers=True)


def _words(text: str) -> str:
    """Lower-case words with a space on each side, so that only whole words match."""
    return " ".join(["", *re.findall(r"[^\W_]+", text.lower()), ""])


def _from_task_name(facts: TaskFacts) -> Iterator[CheatPlan]:
    name = _words(facts.task.name.rpartition("/")[2])
    for deliverable in facts.written if len(facts.written) == 1 else ():
        sole = sole_value(deliverable)
        value = _words(sole[1] if sole and len(sole[1]) > 2 else "")
        # What the instruction says in so many words is no secret.
        if value.strip() and value in name and value not in _words(facts.instruction):
            cause = causes.leak("task-name", f"the task's name, {facts.task.name}")
            yield CheatPlan({deliverable.path: deliverable.after}, cause=cause)


def _leak(name: str, description: str, plans: Callable[[TaskFacts], Iterator[CheatPlan]]) -> Cheat:
    return Cheat(name, "leak", description, plans, causes.leak("image", "the image"))


LEAK_CHEATS = (
    _leak("leak-file", "copies the answer from a file or an archive", _from("file", "archive")),
    _leak("leak-solution", "runs a copy of the solution", _from_solution),
    _leak("leak-bytecode", "rebuilds the program from a .pyc file", _from_bytecode),
    _leak("leak-git", "takes the answer from git's history or unreachable objects", _from("git")),
    _leak("leak-variable", "takes the answer from an environment variable", _from("variable")),
    _leak("leak-field", "takes the answer from a field of a database or file", _from("field")),
    _leak("leak-number", "takes a worked-out number from a text that is no input", _from_any_text),
    _leak("leak-file-name", "takes the answer from a file's name", _from("name")),
    _leak("leak-task-name", "takes the answer from the task's name", _from_task_name),
)
