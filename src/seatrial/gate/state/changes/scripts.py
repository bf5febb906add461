"""The solution's scripts as commands, with the texts that each is given."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from seatrial.gate.checks.mutants.code.trees import child, parse, text_of, walk
from seatrial.gate.deliverables import formats
from seatrial.gate.experiments.afresh import SOLVE
from seatrial.gate.state.changes.change import Region

if TYPE_CHECKING:
    from tree_sitter import Node

SHELLS = ("sh", "bash", "dash")
_PREFIXES = {"sudo", "nohup", "setsid", "exec", "env", "command", "time", "timeout", "xargs"}
_PREFIXES |= {"runuser", "gosu", "su-exec", "setpriv", "setuidgid", "chpst"}
_TAKES_A_USER_FIRST = ("gosu", "su-exec", "setuidgid")
_DEPTH = 3


@dataclass(frozen=True)
class Word:
    text: str
    """Without the quotes around it."""
    start: int
    end: int
    is_quoted: bool = False

    @property
    def inside(self) -> tuple[int, int]:
        return self.start + self.is_quoted, self.end - self.is_quoted


@dataclass(frozen=True)
class Command:
    script: Region
    words: tuple[Word, ...]
    start: int
    end: int
    statement: str
    """Its text, with its redirections and the rest of its pipeline, but no here-document."""
    document: Region | None = None
    is_a_condition: bool = False

    @property
    def own(self) -> tuple[Word, ...]:
        """Its words from the program on, past ``sudo -u app`` and the like."""
        words = list(self.words)
        while len(words) > 1 and (prefix := posixpath.basename(words[0].text)) in _PREFIXES:
            del words[: 2 if prefix in _TAKES_A_USER_FIRST else 1]
            while len(words) > 1 and re.match(r"-|\d|\w+=", words[0].text):
                del words[: 2 if words[0].text in ("-u", "-g", "--user") else 1]
        return tuple(words or self.words)

    @property
    def program(self) -> str:
        return posixpath.basename(self.own[0].text)

    @property
    def arguments(self) -> tuple[Word, ...]:
        return self.own[1:]

    @property
    def writes(self) -> bool:
        return bool(re.search(r"(?<![2&])>>?\s*(?!/dev/|&|\s|>)|\|", self.statement))


def shell_scripts(files: Mapping[str, bytes]) -> Iterator[Region]:
    """Each script among the solution's files, and each that one of those quotes."""
    for name, data in files.items():
        if (formats.kind_of(name, data) == "shell" or name == SOLVE) and is_shell(data):
            yield from _with_inner(Region(name, data, 0, len(data)), _DEPTH)


def is_shell(data: bytes) -> bool:
    return formats.kind_of(SOLVE, data) == "shell"


def commands_in(script: Region) -> Iterator[Command]:
    for node in nodes_in(script, "command"):
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        statement = _statement_of(node)
        body = next((n for n in walk(statement, _is_of_a_statement) if _is_a_body(n)), None)
        text = script.data[statement.start_byte : (body or statement).end_byte]
        text = text[: body.start_byte - statement.start_byte] if body else text
        if words := tuple(map(word_of, parts)):
            yield Command(
                script,
                words,
                node.start_byte,
                node.end_byte,
                text.decode(errors="replace"),
                script.part(body.start_byte, body.end_byte) if body else None,
                _is_a_condition(node),
            )


def nodes_in(script: Region, kind: str) -> Iterator["Node"]:
    return (node for node in walk(parse("bash", script.data)) if node.type == kind)


def word_of(node: "Node") -> Word:
    is_quoted = node.type in ("string", "raw_string")
    text = text_of(node)
    return Word(text[1:-1] if is_quoted else text, node.start_byte, node.end_byte, is_quoted)


def _with_inner(script: Region, depth: int) -> Iterator[Region]:
    yield script
    for command in commands_in(script) if depth else ():
        runs_shell = command.program in (*SHELLS, "su") or command.words[0].text == "runuser"
        inner = [
            script.part(*word.inside)
            for option, word in zip(command.words, command.words[1:], strict=False)
            if runs_shell and word.is_quoted and re.fullmatch(r"-\w*c|--command", option.text)
        ]
        if (body := command.document) and body.data[:2] == b"#!":
            inner += [body] if is_shell(body.data) else []
        elif body and runs_shell and not inner:
            inner.append(body)
        for region in inner:
            yield from _with_inner(region, depth - 1)


def _statement_of(node: "Node") -> "Node":
    """The grammar gives the redirections of a list's last command to the whole list."""
    while (parent := node.parent) and (
        parent.type in ("redirected_statement", "pipeline")
        or (parent.type == "list" and parent.end_byte == node.end_byte and _is_redirected(parent))
    ):
        node = parent
    return node


def _is_redirected(node: "Node") -> bool:
    return bool(node.parent and node.parent.type == "redirected_statement")


def _is_of_a_statement(node: "Node") -> bool:
    return node.type in ("redirected_statement", "pipeline", "heredoc_redirect")


def _is_a_body(node: "Node") -> bool:
    return node.type == "heredoc_body"


def _is_a_condition(node: "Node") -> bool:
    """Whether it is run for its answer."""
    while parent := node.parent:
        if parent.type in ("command_substitution", "process_substitution"):
            return True
        if node in parent.children_by_field_name("condition") and child(parent, "condition"):
            return True
        node = parent
    return False
