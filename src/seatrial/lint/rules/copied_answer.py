"""A rule about a solution that does not solve the task."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from seatrial._util.tree import is_within
from seatrial.lint.alignment.stated import is_source
from seatrial.lint.alignment.stated_paths import base_name
from seatrial.lint.facts.observations import resolve, shown
from seatrial.lint.facts.shell.syntax import ShellCommand
from seatrial.lint.facts.sources import Place
from seatrial.lint.facts.stage import Stage
from seatrial.lint.rule import Hit, rule

_COPIES = {"cp", "mv", "ln", "install", "rsync"}
_PASSES_ON = {"cat", "echo", "printf", "tee"}
_DECODES = re.compile(
    r"(base64|base32|gzip|xz|bzip2|zstd|openssl|gpg)\b.* --?\w*d|xxd\b.* -\w*r"
    r"|(gunzip|zcat|xzcat|bzcat|rev)\b|tr \W*[A-Za-z-]*[Nn]-[Zz]"
)
_RESULT = re.compile(r".*\.(txt|json|jsonl|csv|tsv|out|npy|parquet|png|bin)")


class _Copy(NamedTuple):
    line: int
    source: str
    """Empty if the contents are written in the script."""
    target: str
    is_decoded: bool = False


@rule("verifier", "warning", merges=True)
def copied_answer(stage: Stage) -> Iterator[Hit]:
    """The solution only copies or decodes the expected output.

    That it passes shows nothing about whether the task can be solved from what the agent is given.

    Bad `solution/solve.sh`:

        cp /solution/summary.json /app/summary.json

    Bad `solution/summary.json`:

        {"total": 1250}

    Good `solution/solve.sh`:

        python /solution/summarise.py /app/orders.csv > /app/summary.json
    """
    read = stage.seen.paths("read") - stage.seen.paths("run", "import")
    copies = [copy for copy in _copies(stage) if copy.target in read and not is_source(copy.target)]
    if not copies:
        return
    uses, expected = Counter(re.findall(r"[\w.-]+", stage.solution.text)), _expected_texts(stage)
    stated = {path.rstrip("/") for path in stage.told.paths}
    for copy in copies:
        # A file that the solution comes back to may be only a start.
        name = base_name(copy.target)
        is_last_use = uses[name] <= (2 if base_name(copy.source) == name else 1)
        written = copy.target, stage.solution.heredocs.get(copy.target, "").strip()
        if is_last_use and (written in expected or _is_the_answer(stage, copy, stated)):
            verb = "decodes" if copy.is_decoded else "copies"
            doing = f"The solution only {verb} {shown(copy.source) or 'a stored answer'}"
            harm = "which shows nothing about whether the task can be solved"
            message = f"{doing} to {copy.target}, {harm}."
            advice = "Have it work out the answer from what the agent is given."
            yield Hit(Place(stage.solution.script, copy.line), copy.target, message, advice)


def _is_the_answer(stage: Stage, copy: _Copy, stated: set[str]) -> bool:
    source, is_a_result = copy.source, bool(_RESULT.fullmatch(copy.target))
    if not source:
        return is_a_result and copy.is_decoded
    if source in stage.solution.files:
        return is_a_result and not stage.image.has(copy.target)
    if is_within(source, "/tests"):
        return True
    is_an_input = stage.told.names(base_name(source)) or source in stage.solution.written
    is_findable = is_an_input or posixpath.dirname(source) in stated
    return source in stage.seen.paths("read") and not is_findable


def _expected_texts(stage: Stage) -> set[tuple[str | None, str]]:
    """Each output that is compared with a file of the tests, and what that holds."""
    files, texts = stage.tests.files, stage.tests.texts
    compared = (fact for fact in stage.seen.of("comparison") if fact.value in files)
    return {(f.file, text) for f in compared if (text := texts.get(files[f.value], "").strip())}


def _copies(stage: Stage) -> Iterator[_Copy]:
    """By one command, by a pipe that only decodes, or by Python's ``shutil``."""
    solution = stage.solution
    for line, group in groupby(solution.commands, lambda command: command.line):
        commands = list(group)
        for command in (command for command in commands if command.program in _COPIES):
            *sources, target = _operands(command) or [""]
            for source in sources:
                yield _Copy(line, source, target)
                yield _Copy(line, source, posixpath.join(target, base_name(source)))
        yield from _piped(line, [c for c in commands if c.program not in ("mkdir", "cd", "set")])
    script = stage.sources.read(solution.script)
    for line, text in enumerate(script.lines if script and "shutil" in script.text else (), 1):
        if found := re.search(r"""shutil\.copy\w*\(\W+?(/[^"']+)\W+?(/[^"'\\]+)""", text):
            yield _Copy(line, found[1], found[2])


def _piped(line: int, commands: list[ShellCommand]) -> Iterator[_Copy]:
    others = [command for command in commands if command.program not in _PASSES_ON]
    if not all(_DECODES.match(" ".join(command.words)) for command in others):
        return
    readers = [c for c in commands if c.program not in ("echo", "printf", "tee", "tr")]
    sources = [path for c in commands for path in c.reads]
    sources += [path for c in readers for path in _operands(c)]
    targets = [path for c in commands for path in c.writes]
    targets += [path for c in commands if c.program == "tee" for path in _operands(c)]
    if len(sources) <= 1:
        yield from (_Copy(line, "".join(sources), target, bool(others)) for target in targets)


def _operands(command: ShellCommand) -> list[str]:
    words = (word for word in command.words[1:] if word[:1] != "-" and not word.isdecimal())
    return [resolve(word, command.folder) for word in words]
