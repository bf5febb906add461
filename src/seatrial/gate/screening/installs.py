"""Splitting ``test.sh`` into the installs that can be done once, and the rest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tree_sitter import Node

from seatrial.lint.facts.installs import apt_action, downloads, python_packages
from seatrial.lint.facts.shell.parser import syntax_of

_BUILTINS = {"cd", "source", ".", "set", "mkdir", "dirname", "pwd", "umask"}
"""These prepare the shell for an install."""
_HARMLESS = {*_BUILTINS, "echo", "printf", "true", ":", "test", "command", "which", "type", "exit"}
_HARMLESS |= {"sleep", "break", "seq", "tail", "grep", "tee", "sh", "bash"}
_PROBE = re.compile(r"\S+( -m \w+)? --version|\S*python[\d.]* -c import [\w., ]+|apt-get clean")
_OTHER_SETUP = re.compile(
    r"(apk (add|update)|(yum|dnf|conda|mamba|gem) install|uv (venv|python install)"
    r"|\S*python[\d.]* -m (venv|ensurepip)|npm (install|i) (-g|--global))\b"
)
_READS_A_FILE = ("-e", "--editable", "-r", "--requirement", "-c", "--constraint")
_PATH = re.compile(r"(?!.*://)(\.+|.*/.*|.*\.(txt|whl|gz|zip|deb))")


@dataclass(frozen=True)
class SplitScript:
    setup: str
    """Empty if the script installs nothing that could be done once."""
    rest: bytes
    """The script, with ``true`` for each command of the set-up."""


def split_installs(script: bytes) -> SplitScript:
    """An install is done once only if nothing that an agent writes can change what it does."""
    root, statements, edits = syntax_of(script), list[bytes](), list[tuple[int, int, bytes]]()
    needed, makes_a_project = 0, b"uv init" in script
    for statement in [] if root.has_error else root.named_children:
        if statement.type in ("comment", "function_definition"):
            continue
        commands = list(_commands(statement))
        installs = [c for c in commands if _is_install(c, makes_a_project)]
        others = [_words(command) for command in commands if command not in installs]
        if installs and all(map(_is_harmless, others)):
            statements.append(statement.text or b"")
            wholes = (_piped_into_a_shell(one) or one for one in installs)
            edits += [(one.start_byte, one.end_byte, b"true") for one in wholes]
            needed = len(statements)
        elif all(words[0] in _BUILTINS for words in others) and not installs:
            statements.append(statement.text or b"")
        elif call := next(filter(_is_uvx_pytest, commands), None):
            statements.append(_fetching(call))
            name = call.child_by_field_name("name") or call
            edits.append((name.end_byte, name.end_byte, b" --offline"))
            needed = len(statements)
    for start, end, text in sorted(edits, reverse=True):
        script = script[:start] + text + script[end:]
    return SplitScript(b"\n".join(statements[:needed]).decode(errors="replace"), script)


def _commands(node: Node) -> Iterator[Node]:
    if node.type == "command":
        yield node
    for child in node.named_children:
        yield from _commands(child)


def _parts(command: Node) -> list[Node]:
    return [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]


def _words(command: Node) -> list[str]:
    words = [(part.text or b"").decode(errors="replace").strip("'\"") for part in _parts(command)]
    words = words[1:] if words[:1] == ["sudo"] else words
    return ["python", *words[1:]] if words[1:3] == ["-m", "pip"] else words or [""]


def _is_install(command: Node, makes_a_project: bool) -> bool:
    words = _words(command)
    text = " ".join(words)
    if re.search(r"[$`]", text):
        return False
    if downloads(words):
        return _piped_into_a_shell(command) is not None
    if _OTHER_SETUP.match(text):
        return True
    names_own_files = any(
        (before in _READS_A_FILE or _PATH.fullmatch(word)) and not word.startswith("/tests/")
        for before, word in pairwise(words)
    )
    if action := apt_action(words):
        return action[0] in ("update", "install") and not names_own_files
    if re.match(r"uv (init|add)\b", text):
        return makes_a_project and not names_own_files
    return "install" in words and python_packages(words) is not None and not names_own_files


def _is_harmless(words: Sequence[str]) -> bool:
    if words[0] in ("sh", "bash"):  # The end of `curl ... | sh`.
        return all(word.startswith("-") and "c" not in word for word in words[1:])
    is_tidying = words[0] == "rm" and words[-1].startswith("/var/lib/apt/")
    return words[0] in _HARMLESS or is_tidying or bool(_PROBE.fullmatch(" ".join(words)))


def _piped_into_a_shell(command: Node) -> Node | None:
    """The whole of ``curl ... | sh``."""
    pipeline = command.parent
    if pipeline and pipeline.type == "pipeline":
        *_, last = _commands(pipeline)
        return pipeline if _words(last)[0] in ("sh", "bash") else None
    return None


def _is_uvx_pytest(command: Node) -> bool:
    words = _words(command)
    return words[0] == "uvx" and "pytest" in words


def _fetching(call: Node) -> bytes:
    """The same environment, made for a call that runs no test."""
    parts = [part.text or b"" for part in _parts(call)]
    last = max(place for place, part in enumerate(parts) if part.strip(b"'\"") == b"pytest")
    return b" ".join([*parts[: last + 1], b"--version"])
