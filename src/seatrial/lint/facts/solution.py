"""What the reference solution writes."""

import posixpath
import re
from dataclasses import dataclass, field

from seatrial.lint.facts.commands import command_facts
from seatrial.lint.facts.observations import Observations, resolve
from seatrial.lint.facts.shell.parser import parse_script
from seatrial.lint.facts.shell.syntax import ShellCommand, commands_in
from seatrial.lint.facts.sources import Place, Sources

_OPENED_FOR_WRITING = re.compile(
    r"""open\(\s*["']([^"'\n]+)["'],\s*["'][wa]|["']([^"'\n]+)["']\)\.write_"""
    r"""|(?:\.to_\w+|writeFile\w*|\.save\w*)\(\s*["']([^"'\n]+)["']"""
)


@dataclass
class SolutionFacts:
    files: dict[str, str]
    """The task's files, by their paths under ``/solution``."""
    script: str = ""
    commands: list[ShellCommand] = field(default_factory=list)
    written: set[str] = field(default_factory=set)
    heredocs: dict[str, str] = field(default_factory=dict)
    """What it writes from a heredoc, by path."""


def read_solution(sources: Sources, files: dict[str, str], folder: str) -> SolutionFacts:
    source = sources.read(files.get("/solution/solve.sh", ""))
    if source is None:
        return SolutionFacts(files)
    script = parse_script(source.text, folder, {"0": "/solution/solve.sh"})
    solution = SolutionFacts(files, source.name, [c for c in commands_in(script.body) if c.words])
    seen = Observations()
    for command in solution.commands:
        places = [Place(source.name, command.line)] * len(command.words)
        list(command_facts(command.words, places, command.folder, seen))
        seen.made.update([*command.writes, *_copied_into_folder(command, files)])
        if command.heredoc and command.program == "cat":
            solution.heredocs |= dict.fromkeys(command.writes, command.heredoc.text)
    code = "\n".join(sources.searchable(list(files.values())).values())
    opened = ("".join(groups) for groups in _OPENED_FOR_WRITING.findall(code))
    solution.written = seen.made | {resolve(path, folder) for path in opened}
    return solution


def _copied_into_folder(command: ShellCommand, files: dict[str, str]) -> list[str]:
    operands = [resolve(word, command.folder) for word in command.words[1:] if word[:1] != "-"]
    if command.program not in ("cp", "install") or not operands:
        return []
    target = operands.pop()
    if re.search(r"\.\w+$", target):
        return []
    return [posixpath.join(target, posixpath.basename(path)) for path in operands if path in files]
