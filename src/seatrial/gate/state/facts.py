"""A system's state as small facts, read from what ``snapshot.sh`` prints."""

import ipaddress
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from seatrial.gate.state import databases
from seatrial.results import bucket

Rows = Mapping[str, Sequence[Sequence[str]]]
"""The fields of each line, by its first."""
_Found = Iterator[tuple[str, str, str, str]]

THERE = "there"

_RUNS_ANOTHER = re.compile(r"python[\d.]*|node|ruby|perl|java|php|(ba|da)?sh|env")
_NO_SERVICE = {"su", "runuser", "sudo", "sleep", "timeout", "tail", "cat", "tr", "sed"}
_LISTENING = {"tcp": "0A", "udp": "07"}
_EPHEMERAL = 32768
_DOCKERS_DNS = "127.0.0.11"


class Fact(NamedTuple):
    kind: str
    subject: str
    aspect: str = ""
    """Empty for whether the subject is there at all."""
    place: str = ""
    """The sidecar, if it is in one."""


State = Mapping[Fact, str]


def read_state(lines: Sequence[Sequence[str]], place: str = "") -> State:
    rows = {kind: [r[1:] for r in alike] for kind, alike in bucket(lines, lambda r: r[0]).items()}
    readers = (_accounts, _packages, _ports, _processes, _files, _history, _schemas, _data)
    found = (fact for reader in readers for fact in reader(rows))
    return {Fact(kind, subject, aspect, place): value for kind, subject, aspect, value in found}


def _fields(rows: Rows, kind: str, count: int) -> list[Sequence[str]]:
    """The last field takes the rest of its line."""
    whole = (row for row in rows.get(kind, ()) if len(row) >= count)
    return [[*row[: count - 1], "\t".join(row[count - 1 :])] for row in whole]


def _records(rows: Rows, kind: str, count: int) -> list[list[str]]:
    split = (text.split(":") for (text,) in _fields(rows, kind, 1))
    return [record for record in split if len(record) == count]


def _accounts(rows: Rows) -> _Found:
    groups = _records(rows, "group", 4)
    names = {gid: name for name, _, gid, _ in groups}
    for name, _, uid, gid, comment, home, shell in _records(rows, "passwd", 7):
        aspects = {"": THERE, "shell": shell, "home": home, "ID": uid, "comment": comment}
        aspects["primary group"] = names.get(gid, gid)
        yield from (("user", name, aspect, value) for aspect, value in aspects.items())
        yield "member", name, names.get(gid, gid), THERE
    for name, lock, *ages in _records(rows, "shadow", 8):
        yield "user", name, "password", "locked" if lock else "usable"
        labels = ("least password age", "greatest password age", "days of warning", "idle days")
        yield from (("user", name, *pair) for pair in zip((*labels, "expiry"), ages, strict=False))
    for name, _, gid, members in groups:
        yield from (("group", name, "", THERE), ("group", name, "ID", gid))
        yield from (("member", user, name, THERE) for user in members.split(",") if user)


def _packages(rows: Rows) -> _Found:
    for name, version, status in _fields(rows, "package", 3):
        if status.endswith(" installed"):
            yield from (("package", name, "", THERE), ("package", name, "version", version))
            yield "package", name, "hold", "held" if status.startswith("hold") else "not held"
    for (path,) in _fields(rows, "python", 1):
        name, _, version = posixpath.splitext(posixpath.basename(path))[0].partition("-")
        name = name.lower().replace("_", "-")
        yield from (("package", name, "", THERE), ("package", name, "version", version))


def _ports(rows: Rows) -> _Found:
    found = []
    for table, text in _fields(rows, "socket", 2):
        fields = text.split()
        if len(fields) > 3 and fields[3] == _LISTENING[table[:3]]:
            address, port = fields[1].split(":")
            if int(port, 16) < _EPHEMERAL or table[:3] == "tcp":
                found.append((str(int(port, 16)), _address(address)))
    found = [(port, address) for port, address in found if address != _DOCKERS_DNS]
    for port, alike in bucket(found, lambda pair: pair[0]).items():
        yield "port", port, "", THERE
        yield "port", port, "address", ", ".join(sorted({address for _, address in alike}))


def _address(digits: str) -> str:
    """The kernel prints each four bytes backwards."""
    data = bytes.fromhex(digits)
    return str(
        ipaddress.ip_address(b"".join(data[n : n + 4][::-1] for n in range(0, len(data), 4)))
    )


def _processes(rows: Rows) -> _Found:
    users = {record[2]: record[0] for record in reversed(_records(rows, "passwd", 7))}
    running = [(users.get(uid, uid), text.split()) for uid, text in _fields(rows, "process", 2)]
    for name, alike in bucket(running, lambda process: _program(process[1])).items():
        if name and name not in _NO_SERVICE:
            yield "process", name, "", THERE
            yield "process", name, "user", ", ".join(sorted({user for user, _ in alike}))
            for _, words in alike:
                for option in re.finditer(
                    r" (--?[A-Za-z][\w-]*)(?:[ =]([^-\s]\S*))?", " ".join(words)
                ):
                    yield "process", name, f"option {option[1]}", option[2] or THERE


def _program(words: Sequence[str]) -> str:
    """The script, where an interpreter runs one."""
    names = [posixpath.basename(word).rstrip(":") for word in words]
    if not names or not _RUNS_ANOTHER.fullmatch(names[0]):
        return names[0] if names else ""
    return "" if "-c" in words[:2] else next((n for n in names[1:] if n[:1] != "-"), "")


def _files(rows: Rows) -> _Found:
    for path, kind, mode, owner, group, _ in _fields(rows, "file", 6):
        yield "file", path, "", THERE
        yield "file", path, "type", kind.replace("regular empty", "regular")
        if kind != "symbolic link":
            aspects = {"mode": mode.zfill(3), "owner": owner, "group": group}
            yield from (("file", path, aspect, value) for aspect, value in aspects.items())
    yield from (("file", path, "target", target) for path, target in _fields(rows, "link", 2))
    yield from (("unread", path, "", THERE) for (path,) in _fields(rows, "unread", 1))
    path = ""
    for (line,) in _fields(rows, "acl", 1):
        path = line.removeprefix("# file: ") if line.startswith("# file: ") else path
        if re.match(r"(default:)?(user|group):[^:]", line):
            yield "acl", path, line, THERE
    for path, line in _fields(rows, "line", 2):
        if not re.match(r"\s*($|#|;|//)", line):
            yield "line", path, " ".join(line.split()), THERE


def _history(rows: Rows) -> _Found:
    for repository, ref, kind, subject in _fields(rows, "ref", 4):
        name = _ref(repository, ref)
        yield "ref", name, "", THERE
        if ref.startswith("refs/tags/"):
            yield "ref", name, "type", "annotated" if kind == "tag" else "lightweight"
            yield "ref", name, "message", subject if kind == "tag" else ""
    commits = bucket(_fields(rows, "commit", 6), lambda row: _ref(row[0], row[1]))
    for name, log in commits.items():
        yield "ref", name, "tree", log[0][2][:10]
        yield "ref", name, "number of commits", str(len(log))
        yield "ref", name, "number of merges", str(sum(" " in row[3] for row in log))
        yield "ref", name, "authors", ", ".join(sorted({row[4] for row in log}))
        yield from (("commit", name, row[5], THERE) for row in log)
    for repository, aspect, value in _fields(rows, "git", 3):
        home = repository.removesuffix("/.git")
        if aspect == "config":
            key, _, setting = value.partition("=")
            yield "repository", home, f"setting {key}", setting
        elif aspect == "path":
            yield "past file", home, value, THERE
        else:
            label = {"head": "current branch", "lost": "unreachable objects"}.get(aspect)
            yield (
                "repository",
                home,
                label or "uncommitted changes",
                value if aspect == "head" else THERE,
            )


def _ref(repository: str, ref: str) -> str:
    name = re.sub(r"^refs/(heads/|tags/|remotes/)?", "", ref)
    return f"{name} of {repository.removesuffix('/.git')}"


def _schemas(rows: Rows) -> _Found:
    for database, lines in bucket(_fields(rows, "schema", 2), lambda row: row[0]).items():
        for table, piece in databases.schema_pieces("\n".join(line for _, line in lines)):
            yield "schema", table or database, piece, THERE


def _data(rows: Rows) -> _Found:
    """A column at a time, so that one which holds the time spoils no other."""
    tables = bucket(
        (row for row in rows.get("row", ()) if len(row) > 2), lambda row: (row[0], row[1])
    )
    for (database, table), (header, *records) in tables.items():
        name = f"{table} of {database}"
        yield "table", name, "number of rows", str(len(records))
        for number, column in enumerate(header[2:], 2):
            cells = sorted(record[number] for record in records if len(record) > number)
            yield "column", name, column, "\n".join(cells)
    for key, value in _fields(rows, "key", 2):
        yield from (("key", key, "", THERE), ("key", key, "value", value.strip()))
