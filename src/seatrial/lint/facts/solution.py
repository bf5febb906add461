"""What the reference solution writes."""

import posixpath
import re
import sys
from dataclasses import dataclass, field
from functools import cached_property

from seatrial.lint.facts.commands import command_facts, script_of, unwrapped
from seatrial.lint.facts.indexes import Texts
from seatrial.lint.facts.observations import Observations, resolve
from seatrial.lint.facts.shell.parser import parse_script
from seatrial.lint.facts.shell.syntax import ShellCommand, commands_in
from seatrial.lint.facts.sources import Place, Sources

_OPENED_FOR_WRITING = re.compile(
    r"""open\(\s*["']([^"'\n]+)["'],\s*["'][wa]|["']([^"'\n]+)["']\)\.write_"""
    r"""|(?:\.to_\w+|writeFile\w*|\.save\w*)\(\s*["']([^"'\n]+)["']"""
)

_IMPORT = re.compile(r"(?m)^[ \t]*(?:import|from) ([A-Za-z]\w*)")
_STARTED = re.compile(r"""\b(?:run|check_output|check_call|Popen|system)\(\s*\[?f?["']([\w-]+)""")
# What these put out is worded by whoever calls them.
_PLAIN_PROGRAMS = re.compile(
    r"python[\d.]*|(ba|z|da)?sh|node|ruby|perl|php|Rscript|awk|sed|jq|e?grep|cat|echo|printf|cp|mv"
    r"|rm|ln|ls|cd|mkdir|touch|tee|chmod|chown|set|export|test|true|exit|read|find|sort|uniq|cut|tr"
    r"|wc|head|tail|sleep|source|local|return|date|install|apt(-get)?|numpy|pandas|yaml|\W*"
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
    text: str = ""
    """All of its files."""

    @cached_property
    def is_whole(self) -> bool:
        """Whether there is a solution, and lint has every file of its own that it runs."""
        scripts = ((script_of(c.words), c.folder) for c in self.commands)
        paths = (resolve(script[0], folder) for script, folder in scripts if script)
        own = [path for path in paths if path.startswith("/solution/")]
        return bool(self.commands) and all(path in self.files for path in own)

    @cached_property
    def fetches_code(self) -> bool:
        """Whether it clones or unpacks a project, whose files and names lint cannot see."""
        return any(
            c.words[:2] == ["git", "clone"] or re.match(r"unzip |tar -?\w*x", " ".join(c.words))
            for c in self.commands
        )

    @cached_property
    def tools(self) -> set[str]:
        """The programs and libraries that it uses, which bring names of their own."""
        commands = [words for c in self.commands if (words := unwrapped(c.words))]
        names = {posixpath.basename(w[2] if w[1:2] == ["-m"] and w[2:] else w[0]) for w in commands}
        names |= set(_IMPORT.findall(self.text)) - sys.stdlib_module_names
        names |= set(_STARTED.findall(self.text))
        own = {posixpath.basename(path).partition(".")[0] for path in (*self.files, *self.written)}
        names = {name for name in names if name.partition(".")[0] not in own}
        return {name for name in names if not _PLAIN_PROGRAMS.fullmatch(name)}

    def has(self, word: str) -> bool:
        return next(self._searched.having(word), None) is not None

    def lacks(self, word: str) -> bool:
        """Whether the solution is known to get by without ever naming this."""
        return self.is_whole and not self.has(word)

    @cached_property
    def _searched(self) -> Texts[int]:
        return Texts({0: self.text})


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
    solution.text = "\n".join(sources.searchable(list(files.values())).values())
    opened = ("".join(groups) for groups in _OPENED_FOR_WRITING.findall(solution.text))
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
