"""Changes to the values that the instruction states, in commands and in configuration."""

import re
from collections.abc import Iterator, Mapping

from seatrial.gate.deliverables.formats import as_text
from seatrial.gate.state.changes import commands
from seatrial.gate.state.changes.change import Change, Region
from seatrial.gate.state.changes.scripts import Command, Word, nodes_in, word_of
from seatrial.gate.state.sentences import Sentence, has_value, words_of

PORT, VALUE, SETTING = "port", "value", "setting"

_PAIRS = "yes:no on:off true:false enabled:disabled allow:deny"
OPPOSITES = {a: b for pair in _PAIRS.split() for a, b in (pair.split(":"), pair.split(":")[::-1])}
_OTHERS = {"127.0.0.1": "0.0.0.0", "localhost": "0.0.0.0", "0.0.0.0": "127.0.0.1"}
_OTHERS |= {"daily": "weekly", "weekly": "monthly", "monthly": "daily", "hourly": "daily"}
_OTHERS |= {"debug": "info", "info": "debug", "warning": "info", "warn": "info", "error": "info"}
_OTHERS |= {"always": "no", "on-failure": "no", "/usr/sbin/nologin": "/bin/sh"}
_TOKEN = re.compile(rb"\d+(?:\.\d+){3}|(?:/[\w.@-]+)+|\d+(?=[A-Za-z]{0,3}\b)|[A-Za-z_][\w.@-]*")
_STATED_PORT = re.compile(r"(?i)(?:\bports?\W{1,4}|[\w\]]:)(\d{2,5})\b")
_BINDS = re.compile(rb"(?i)bind|listen|host|addr|interface")
_SETS_A_USER = re.compile(rb"(?i)\s*(\w*_)?(user|uid|run_?as)\b")
_SETS_A_MODE = re.compile(rb"(?i)mode|perm|create")
_TEXT_WRITERS = ("echo", "printf", "sed")


def ports(files: Mapping[str, bytes], instruction: str) -> Iterator[Change]:
    """Everywhere at once, so that the solution still finds its own service."""
    for port in stated_ports(instruction):
        pattern, other = re.compile(rb"(?<![\w.])%b(?!\w|\.\d)" % port.encode()), str(int(port) + 1)
        holders = {n: data for n, data in files.items() if as_text(data) and pattern.search(data)}
        for name, data in list(holders.items())[:1]:
            line = data.count(b"\n", 0, next(pattern.finditer(data)).start()) + 1
            sources = {n: pattern.sub(other.encode(), text) for n, text in holders.items()}
            yield Change(PORT, name, line, f"the port {port} became {other}", sources, "")


def stated_ports(instruction: str) -> list[str]:
    without_times = re.sub(r"(?<![\d.])\d\d?:\d\d\b", "", instruction)
    return list(dict.fromkeys(_STATED_PORT.findall(without_times)))


def in_settings(region: Region, instruction: str) -> Iterator[Change]:
    """A line is left out only if it has no value, since a default may be the stated value."""
    for line in re.finditer(rb"(?m)^[ \t]*(?![#;\s]|//)(.*\w.*)$", region.data):
        part = region.part(*line.span(1))
        if changes := list(_in_line(part, instruction, SETTING)):
            yield from changes
        elif _is_spoken_of(line[1], instruction) and not re.search(rb"[][{}]|\b\d+;?$", line[1]):
            yield region.drop(SETTING, *line.span(1))


def in_command(command: Command, instruction: str) -> Iterator[Change]:
    script, previous = command.script, command.own[0]
    for word in command.arguments:
        if command.program in _TEXT_WRITERS and word.is_quoted:
            yield from _in_line(_written_part(command, word), instruction, SETTING)
        elif word.text[:1] in "{[" and word.is_quoted:
            yield from _in_line(script.part(*word.inside), instruction, VALUE)
        elif word.is_quoted and " " in word.text and has_value(instruction, word.text):
            yield script.replace(VALUE, *word.inside, word.text.rpartition(" ")[0])
        elif found := re.fullmatch(r"(--[\w-]+=)?([\w.@-]+)(:\S+)?", word.text):
            key = found[1] or (previous.text if re.match(r"-|\w+\.\w", previous.text) else "")
            if other := _other_argument(key, found[2], instruction):
                start = word.inside[0] + found.start(2)
                yield script.replace(VALUE, start, start + len(found[2].encode()), other)
        previous = word


def in_assignments(script: Region, instruction: str) -> Iterator[Change]:
    for node in nodes_in(script, "variable_assignment"):
        if value := node.child_by_field_name("value"):
            word, name = word_of(value), script.data[node.start_byte : value.start_byte]
            if _SETS_A_MODE.search(name):
                yield from commands.wrong_modes(script, [word])
            elif other := _other_argument(name.decode(errors="replace"), word.text, instruction):
                yield script.replace(VALUE, *word.inside, other)


def in_python(region: Region) -> Iterator[Change]:
    for found in re.finditer(rb"chmod\(.*\b0o([0-7]{3,4})\b", region.data):
        for mode in commands.looser(int(found[1], 8)):
            yield region.replace(commands.MODE, *found.span(1), f"{mode:o}")


def _written_part(command: Command, word: Word) -> Region:
    """Of sed's ``s/old/new/``, only what is new."""
    region = command.script.part(*word.inside)
    if command.program != "sed":
        return region
    found = re.search(rb"s([/|#,@]).*?(?<!\\)\1(.*?)(?<!\\)\1|\b[aic]\\? ?(.*)", region.data)
    return region.part(*found.span(found.lastindex or 0)) if found else region.part(0, 0)


def _in_line(line: Region, instruction: str, kind: str) -> Iterator[Change]:
    data = line.data
    for number, found in enumerate(_TOKEN.finditer(data)):
        text, rest = found[0].decode(), data[found.end() :]
        is_a_key = re.match(rb"""["']?\s*(=|: |:$|:["'\d])""", rest) or number == 0
        is_a_name = not (text[0].isdigit() or text == "localhost")
        if (is_a_key and is_a_name) or data[: found.start()].endswith((b"$", b"${", b"\\", b"%")):
            continue
        if other := _other_value(data, text, instruction):
            yield line.replace(kind, *found.span(), other)


def _other_value(line: bytes, text: str, instruction: str) -> str | None:
    if text.lower() in OPPOSITES:
        other = OPPOSITES[text.lower()]
        spoken_of = _is_spoken_of(line.replace(text.encode(), b""), instruction)
        return (other.title() if text.istitle() else other) if spoken_of else None
    if _OTHERS.get(text, "")[:1].isdigit():
        return _OTHERS[text] if _BINDS.search(line.replace(text.encode(), b"")) else None
    if not has_value(instruction, text) or text in stated_ports(instruction):
        return None
    if re.fullmatch(r"0?[0-7]{3}", text) and _SETS_A_MODE.search(line):
        return next((f"{mode:0{len(text)}o}" for mode in commands.looser(int(text, 8))), None)
    if _SETS_A_USER.match(line) and text != "root":
        return "root"
    if text.isdigit():
        return f"{int(text) + 1:0{len(text)}}"
    is_marked = text[0] == "/" or re.search(rf"[`\"'=] ?{re.escape(text)}\b", instruction)
    return _OTHERS.get(text) or (f"{text}2" if is_marked else None)


def _other_argument(key: str, text: str, instruction: str) -> str | None:
    """A name that the rest of the script uses stays, since the script would only break."""
    is_a_value = text.isdigit() or text in _OTHERS or "@" in text or text in OPPOSITES
    is_small = text in ("0", "1") and not _is_spoken_of(key.encode(), instruction)
    if not is_a_value or is_small or (key == "-m" and text.isdigit()) or key in ("-h", "PGHOST="):
        return None
    return _other_value(f"{key} {text}".encode(), text, instruction)


def _is_spoken_of(line: bytes, instruction: str) -> bool:
    whole = Sentence(instruction)
    return any(map(whole.has_word_like, words_of(line.decode(errors="replace"))))
