"""A shell script as a small tree, with its variables filled in and its functions inlined."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple


class ShellHeredoc(NamedTuple):
    text: str
    line: int


@dataclass
class ShellCommand:
    """A simple command. An assignment has no words, and a test has ``test`` as its first."""

    words: list[str]
    line: int
    source: str
    folder: str
    variables: dict[str, str] = field(default_factory=dict)
    """Those set for this command alone."""
    inner: list["Node"] = field(default_factory=list)
    """Its command substitutions."""
    writes: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    heredoc: ShellHeredoc | None = None
    printed_by: dict[int, "Node"] = field(default_factory=dict)
    """For a test, the substitution whose output is all of the word at a position."""

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2] if self.words else ""


@dataclass
class Block:
    nodes: list["Node"]
    kind: str = "group"
    """Or: subshell, function, trap."""


@dataclass
class Pipeline:
    nodes: list["Node"]


@dataclass
class Chain:
    left: "Node"
    operator: str
    right: "Node"


@dataclass
class Not:
    node: "Node"


@dataclass
class If:
    condition: "Node"
    then: "Node"
    otherwise: "Node"


@dataclass
class Loop:
    body: "Node"


Node = ShellCommand | Block | Pipeline | Chain | Not | If | Loop


def children(node: Node) -> list[Node]:
    match node:
        case ShellCommand():
            return node.inner
        case Block() | Pipeline():
            return node.nodes
        case Chain():
            return [node.left, node.right]
        case Not():
            return [node.node]
        case If():
            return [node.condition, node.then, node.otherwise]
        case Loop():
            return [node.body]


def walk(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending += reversed(children(current))


def commands_in(node: Node) -> list[ShellCommand]:
    return [part for part in walk(node) if isinstance(part, ShellCommand)]
