"""Rules about which files a task has, and how they are saved."""

import os
import re
from collections.abc import Iterator

from seatrial.lint.facts.shell.parser import parse_script
from seatrial.lint.facts.shell.syntax import commands_in
from seatrial.lint.facts.sources import MAX_FILE_BYTES, Place, Source
from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import Fix, Severity
from seatrial.lint.rule import Hit, problem_hit, rule
from seatrial.lint.rules.misplaced import is_explained
from seatrial.task.folder import without_canary
from seatrial.task.loader import folder_problems

_UPLOADED = re.compile(r"(steps/[^/]+/)?(tests|solution)/")
_LEAST_CONFIG = "[agent]\ntimeout_sec = 600\n"
_NBSP = "\xa0"
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_ENTRY_SCRIPT = re.compile(r"(steps/[^/]+/)?(tests/test|solution/solve|workdir/setup)\.sh")


@rule("format", "error")
def invalid_task_files(stage: Stage) -> Iterator[Hit]:
    """A file that Harbor needs is missing or empty, or a link loops or leaves the task.

    Harbor skips such a task in a dataset without a word. A bad link that Harbor never follows, as
    in `environment/`, is a warning.

    Bad `tests/test.sh`, missing.

    Good `tests/test.sh`:

        #!/bin/bash
        if pytest /tests; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
    """
    if stage.config_problems:  # Which files are needed depends on it.
        return
    problems = [] if stage.previous else folder_problems(stage.task)
    for problem in problems:
        if problem.file == "task.toml" and not os.path.lexists(stage.task.path / problem.file):
            yield problem_hit(problem)._replace(fix=Fix(1, "", _LEAST_CONFIG))
        elif not is_explained(stage, problem.file):
            yield problem_hit(problem)
    for name, fault in stage.sources.bad_links.items():
        if not _UPLOADED.match(f"{name}/") and all(name != problem.file for problem in problems):
            advice = "Put a copy of its target here."
            yield Hit(Place(name), "", f"This link {fault}.", advice, "warning")
    instruction = stage.sources.read(f"{stage.folder}instruction.md")
    if instruction and not without_canary(instruction.text).strip():
        advice = "Write in it what the agent must do."
        yield Hit(Place(instruction.name, 1), "", "The instruction is empty.", advice)


@rule("format", "warning")
def unused_harborignore(stage: Stage) -> Iterator[Hit]:
    """A `.harborignore` lies where Harbor does not read it.

    It works only inside `tests/` and `solution/`, so the files that it lists are not left out.

    Bad `environment/.harborignore`:

        answers.json

    Good `environment/.harborignore`, missing.

    Good `environment/.dockerignore`:

        answers.json
    """
    for name in stage.sources.sizes:
        if name.rpartition("/")[2] == ".harborignore" and not _UPLOADED.match(name):
            advice = "Move it to tests/ or solution/. For the image, use environment/.dockerignore."
            yield Hit(Place(name, 1), "", "Harbor does not read a .harborignore here.", advice)


@rule("format", "error", fixable=True)
def crlf_line_endings(stage: Stage) -> Iterator[Hit]:
    """A shell script has Windows line endings.

    Bash takes the carriage return as part of each line, so the script does not start, and Harbor
    reports only a missing reward. The fix saves the file with LF endings.

    Bad `solution/solve.sh`, saved with CRLF endings:

        #!/bin/bash
        python /solution/summarise.py

    Good `solution/solve.sh`:

        #!/bin/bash
        python /solution/summarise.py
    """
    for script in _scripts(stage):
        if script.has_crlf:
            message = "This file has Windows (CRLF) or CR line endings, which break bash."
            severity: Severity = "error" if _ENTRY_SCRIPT.fullmatch(script.name) else "warning"
            # In a script that is otherwise LF, they may be data that a test relies on.
            fix = Fix() if b"\r" in stage.sources.head(script.name).partition(b"\n")[0] else None
            yield Hit(Place(script.name, 1), "", message, "Save it with LF endings.", severity, fix)


@rule("format", "error", fixable=True)
def byte_order_mark(stage: Stage) -> Iterator[Hit]:
    """A file is saved as UTF-16, or starts with a mark that Harbor or bash cannot read.

    The fix saves it as plain UTF-8.

    Bad `task.toml`, saved as UTF-16:

        [agent]
        timeout_sec = 600

    Good `task.toml`:

        [agent]
        timeout_sec = 600
    """
    tests = [name for name in stage.sources.sizes if _UPLOADED.match(name) and name.endswith(".py")]
    ignores = [name for name in stage.sources.sizes if name.endswith("/.harborignore")]
    names = ["task.toml", f"{stage.folder}instruction.md", "environment/Dockerfile", *tests]
    for source in [*filter(None, map(stage.sources.read, names + ignores)), *_scripts(stage)]:
        is_utf8 = source.encoding.startswith("utf-8")
        # Python, Docker and bash get past UTF-8's mark, and so does a reader of the instruction.
        is_misread = is_utf8 and source.name.endswith((".sh", ".harborignore"))
        is_harmless = is_utf8 and not is_misread and source.name != "task.toml"
        if source.encoding == "utf-8" or is_harmless:
            continue
        saved = "starts with a byte-order mark" if is_utf8 else f"is {source.encoding.upper()}"
        harm = "is misread" if is_misread else "cannot be read"
        message = f"This file {saved}, so under Harbor it {harm}."
        severity: Severity = "warning" if is_misread else "error"
        yield Hit(Place(source.name, 1), "", message, "Save it as plain UTF-8.", severity, Fix())


@rule("format", "warning")
def no_break_space(stage: Stage) -> Iterator[Hit]:
    """A shell command has a no-break space, as text copied from a web page often does.

    It looks like a space, but bash takes it as part of a word.

    Bad `solution/solve.sh`:

        #!/bin/bash
        python\u00a0/solution/summarise.py

    Good `solution/solve.sh`:

        #!/bin/bash
        python /solution/summarise.py
    """
    for script in _scripts(stage):
        commands = commands_in(parse_script(script.text, "/").body) if _NBSP in script.text else []
        lines = {one.line for one in commands if _NBSP in _QUOTED.sub("", one.source)}
        for number in sorted(lines):
            message = "This command has a no-break space, which bash does not take for a space."
            yield Hit(Place(script.name, number), "", message, "Retype its spaces.")


@rule("format", "error")
def unreadable_file(stage: Stage) -> Iterator[Hit]:
    """A file that should be text is binary, too large, in another encoding or closed to you.

    Lint checks nothing that it cannot read. A file that Harbor does not need is a warning.

    Bad `instruction.md`, saved as Latin-1:

        Write the café's total to `/app/summary.json`.

    Good `instruction.md`:

        Write the café's total to `/app/summary.json`.
    """
    for name, problem in stage.read_sources.unreadable.items():
        is_needed = name.endswith(("task.toml", "instruction.md")) or _ENTRY_SCRIPT.fullmatch(name)
        is_test = name.endswith(".py") and stage.sources.sizes[name] <= MAX_FILE_BYTES
        yield problem_hit(problem)._replace(severity=None if is_needed or is_test else "warning")


@rule("format", "note")
def not_analysed(stage: Stage) -> Iterator[Hit]:
    """Lint could read only part of what a test file does.

    Tests in Python and shell are followed in full. Other languages give their paths, ports and
    literals, so a mismatch in them may go unreported.

    Bad `tests/test.sh`:

        #!/bin/bash
        if node --test /tests; then echo 1; else echo 0; fi > /logs/verifier/reward.txt

    Bad `tests/summary.test.js`:

        const summary = require("/app/summary.json");

    Good `tests/summary.test.js`, missing.
    """
    for problem in stage.read_sources.unanalysed.values():
        advice = "Compare it with the instruction yourself."
        yield Hit(Place(problem.file, problem.line), "", problem.message, advice)


@rule("format", "warning")
def invalid_ignore(stage: Stage) -> Iterator[Hit]:
    """A `seatrial: ignore` comment names no known rule, or gives no reason.

    It accepts nothing until it has both.

    Bad `tests/test_outputs.py`:

        time.sleep(2)  # seatrial: ignore[fixed-sleep]

    Good `tests/test_outputs.py`:

        time.sleep(2)  # seatrial: ignore[fixed-sleep] The lock must expire.
    """
    from seatrial.lint.catalogue import all_rules  # It imports every rule.

    for source in stage.read_sources.already_read():
        for comment in stage.sources.dismissals(source.name):
            unknown = [name for name in comment.rules if name.partition(":")[0] not in all_rules()]
            if unknown or not comment.rules or not comment.reason:
                fault = "gives no reason" if comment.rules else "names no rule"
                fault = f"names {unknown[0]}, which is not a rule" if unknown else fault
                advice = "Write it as: seatrial: ignore[RULE] The reason."
                yield Hit(Place(source.name, comment.line), "", f"This comment {fault}.", advice)


def _scripts(stage: Stage) -> Iterator[Source]:
    """Shell scripts that a trial runs. One among the starter files may be broken on purpose."""
    for name in stage.sources.sizes:
        is_run = _ENTRY_SCRIPT.fullmatch(name) or (_UPLOADED.match(name) and name.endswith(".sh"))
        if is_run and (source := stage.sources.read(name)):
            yield source
