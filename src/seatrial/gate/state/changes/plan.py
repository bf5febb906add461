"""Which changes a solution has room for. One that only writes files has none."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, zip_longest

from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts, mentions
from seatrial.gate.experiments.afresh import solution_files
from seatrial.gate.state.changes import commands, sql, values
from seatrial.gate.state.changes.change import Change, Region
from seatrial.gate.state.changes.scripts import Command, commands_in, shell_scripts
from seatrial.gate.state.sentences import has_value
from seatrial.results import bucket

_OF_THE_SYSTEM = {
    *"useradd adduser usermod userdel deluser groupadd addgroup groupmod groupdel gpasswd".split(),
    *"passwd chpasswd chage chsh chown chgrp setfacl crontab update-alternatives apt-mark".split(),
    *"service systemctl supervisorctl createdb createuser redis-cli".split(),
}
_PACKAGERS = re.compile(r"apt(-get)?|dpkg|apk|dnf|yum|pip[\d.]*|python[\d.]*|uv|npm|gem")
_DATABASE_CLIENT = re.compile(rb"\b(psql|mysql|mariadb|psycopg2?|pymysql)\b")
_WRITES_HISTORY = re.compile(
    r"\b(commit|tag|merge|rebase|branch|cherry-pick|revert|push|remote|reset|filter-\w+|gc"
    r"|update-ref|stash|am|switch|checkout -b|config(?!.*safe\.directory))\b"
)
_OF_HISTORY = re.compile(r"(?i)\b(commit(s|ted)?|branch(es)?|tag(s|ged)?|history|remote|git)\b")
_OF_MODES = re.compile(
    r"(?i)\b(permissions?|modes?|chmod|executable|(read|writ|access)[aei]+ble|read-only|set[ug]id"
    r"|0[0-7]{3}|6[04][04]|7[05]5|750)\b|rw[-x]"
)
_OF_LINKS = re.compile(r"(?i)\b(sym(bolic )?)?link")
_COPIES = ("cat", "tee", "cp", "echo", "printf")
_SYSTEMS_FILE = re.compile(
    r"^/(etc|run|var/(run|log|lib|spool))/|\.(conf|cfg|cnf|ini|env|service|pid|log)$|/nohup\.out$"
)
_MAX_SCRIPT_BYTES = 200_000


def changes_of(facts: TaskFacts) -> list[Change]:
    """Each kind in turn, so that a sample has some of each."""
    return _plan(facts).changes


def is_left_to_state(facts: TaskFacts, path: str) -> bool:
    """Whether a file is a system's setting or by-product, which is no use to alter afterwards."""
    return _plan(facts).is_of_the_system(path)


@lru_cache(maxsize=8)
def _plan(facts: TaskFacts) -> "_Plan":
    return _Plan(facts)


class _Plan:
    def __init__(self, facts: TaskFacts) -> None:
        self._facts, self._instruction = facts, facts.instruction
        files = solution_files(facts) if facts.task.has_solution else {}
        self._files = {n: d for n, d in files.items() if len(d) <= _MAX_SCRIPT_BYTES}

    @cached_property
    def changes(self) -> list[Change]:
        found = self._of_a_system() if self._sets_up_a_system else self._of_files()
        distinct = {tuple(change.sources.items()): change for change in [*found, *self._of_sql()]}
        kinds = bucket({c.id: c for c in distinct.values()}.values(), lambda change: change.kind)
        return list(filter(None, chain.from_iterable(zip_longest(*kinds.values()))))

    def is_of_the_system(self, path: str) -> bool:
        file = next((file for file in self._facts.deliverables if file.path == path), None)
        if not file or file.is_program or file.kind == "sqlite" or not _SYSTEMS_FILE.search(path):
            return False
        is_a_log = path.endswith(".log") or path.startswith("/var/log/")
        may_be_an_answer = is_a_log and not self._facts.survey.leaves_processes
        return self._sets_up_a_system and bool(self.changes) and not may_be_an_answer

    @cached_property
    def _scripts(self) -> list[Region]:
        """Less the delivered programs that the solution does not run."""
        is_running = self._facts.survey.leaves_processes
        return [s for s in shell_scripts(self._files) if is_running or not self._delivers(s)]

    @cached_property
    def _commands(self) -> list[Command]:
        return [command for script in self._scripts for command in commands_in(script)]

    @cached_property
    def _sets_up_a_system(self) -> bool:
        facts = self._facts
        if facts.survey.leaves_processes or facts.works_in_services:
            return True
        return self._writes_to_a_server or any(map(self._changes_the_system, self._commands))

    @cached_property
    def _writes_to_a_server(self) -> bool:
        text = b"\n".join(region.data for region in self._texts())
        is_called = any(_DATABASE_CLIENT.search(c.statement.encode()) for c in self._commands)
        is_called = is_called or self._facts.works_in_services
        return bool((is_called or _DATABASE_CLIENT.search(text)) and sql.WRITES.search(text))

    def _changes_the_system(self, command: Command) -> bool:
        texts = [word.text for word in command.arguments]
        if command.program == "git":
            wanted = _OF_HISTORY.search(self._instruction)
            return bool(wanted and _WRITES_HISTORY.search(" ".join(texts)))
        is_owned = command.program == "install" and {"-o", "-g"}.intersection(texts)
        return command.program in _OF_THE_SYSTEM or bool(is_owned)

    def _is_a_stated_package(self, command: Command) -> bool:
        """And not a tool that the solution happens to use."""
        names = [re.split(r"[=<>\[]", word.text)[0] for word in command.arguments[1:]]
        said = re.findall(r"(?is)\b(?:(?:un)?install|remove|purge).{0,200}", self._instruction)
        said += re.findall(r"(?i).*\binstalled\b", self._instruction)
        names = [name for name in names if re.match(r"(?!install$|pip$)\w", name)]
        return any(has_value(text, name) for name in names for text in said)

    def _of_a_system(self) -> Iterator[Change]:
        told = self._instruction
        yield from values.ports(self._files, told)
        for command in self._commands:
            if command.is_a_condition or self._is_a_means(command):
                continue
            if commands.has_an_effect(command):
                if not self._delivers(command.script):
                    yield from commands.left_out(command)
                yield from chain(commands.modes(command), commands.owners(command))
                yield from chain(commands.as_root(command), commands.operands(command))
                yield from commands.options(command, told)
            is_a_writer = commands.has_an_effect(command) or command.writes
            if is_a_writer and command.program not in ("chmod", "umask"):
                yield from values.in_command(command, told)
        for script in self._scripts:
            yield from chain(commands.loops(script), values.in_assignments(script, told))
        for region in self._settings():
            yield from values.in_settings(region, told)
        yield from self._of_python()

    def _of_files(self) -> Iterator[Change]:
        """Modes, links and packages, where the instruction speaks of them."""
        has_modes, has_links = (p.search(self._instruction) for p in (_OF_MODES, _OF_LINKS))
        for command in self._commands:
            is_asked = any(mentions(self._instruction, word.text) for word in command.arguments)
            is_a_habit = "+x" in command.statement and not is_asked
            if has_modes and command.program == "chmod" and not is_a_habit:
                yield from chain(commands.left_out(command), commands.operands(command))
            if _is_packaging(command) and self._is_a_stated_package(command):
                yield from commands.left_out(command)
                yield from (c for c in commands.operands(command) if self._names_package(c))
            if has_links and command.program == "ln":
                yield from commands.left_out(command)
            if has_modes:
                yield from commands.modes(command)
        if has_modes:
            yield from self._of_python()

    def _names_package(self, change: Change) -> bool:
        name = re.match(r"`[\"']?([\w.+-]+)", change.what)
        return bool(name and has_value(self._instruction, name[1]))

    def _of_python(self) -> Iterator[Change]:
        return (change for region in self._texts() for change in values.in_python(region))

    def _of_sql(self) -> Iterator[Change]:
        """The rows of a delivered SQLite file are varied in the file itself."""
        has_file = any(file.kind == "sqlite" for file in self._facts.written)
        if has_file or self._writes_to_a_server:
            schema_only = not self._writes_to_a_server
            for region in self._texts():
                yield from sql.changes_in(region, self._instruction, schema_only=schema_only)

    def _texts(self) -> Iterator[Region]:
        """The solution's other files, its here-documents, and its quoted arguments."""
        scripts = {script.file for script in self._scripts}
        regions = [
            Region(name, data, 0, len(data))
            for name, data in self._files.items()
            if name not in scripts and formats.as_text(data)
        ]
        for command in self._commands:
            regions += filter(None, [command.document])
            quoted = (word for word in command.arguments if word.is_quoted)
            regions += [command.script.part(*word.inside) for word in quoted]
        return (region for region in regions if not self._delivers(region))

    def _settings(self) -> Iterator[Region]:
        regions = [
            command.document
            for command in self._commands
            if command.document and command.program in ("cat", "tee", "crontab", "install")
            if not re.search(r"\.(py|js|rb|pl|php|sql|c|go|md|html)\b", command.statement)
        ]
        regions += [
            Region(name, data, 0, len(data))
            for name, data in self._files.items()
            if formats.kind_of(name, data) in ("text", "yaml", "json")
            if mentions(self._facts.solution_text, name)
        ]
        for region in regions:
            is_code = region.data.startswith((b"#!", b"diff ", b"--- "))
            if not (is_code or sql.WRITES.search(region.data) or self._delivers(region)):
                yield region

    def _is_a_means(self, command: Command) -> bool:
        """Whether it installs a tool, or writes a file that has near misses of its own."""
        if _is_packaging(command):
            return not self._is_a_stated_package(command)
        is_a_copy = command.program in _COPIES
        return is_a_copy and any(mentions(command.statement, f.path) for f in self._own_files)

    def _delivers(self, region: Region) -> bool:
        return any(file.after == region.data for file in self._own_files)

    @cached_property
    def _own_files(self) -> Sequence[Deliverable]:
        written = self._facts.written
        return [file for file in written if file.is_program or not _SYSTEMS_FILE.search(file.path)]


def _is_packaging(command: Command) -> bool:
    verbs = {"install", "uninstall", "remove", "purge", "add", "del", "-i"}
    texts = [word.text for word in command.arguments[:4]]
    return bool(_PACKAGERS.fullmatch(command.program) and verbs.intersection(texts))
