"""Rules about how ``test.sh`` turns the tests' outcome into a reward."""

import re
from collections.abc import Iterator
from functools import partial

from seatrial.lint.facts.observations import HOLE, resolve
from seatrial.lint.facts.shell.options import can_drop_errexit, can_set_pipefail
from seatrial.lint.facts.shell.parser import ShellScript
from seatrial.lint.facts.shell.rewards import Ending, masked_checks, unrewarded_endings
from seatrial.lint.facts.shell.syntax import ShellCommand, children, commands_in
from seatrial.lint.facts.sources import Place, Source
from seatrial.lint.facts.stage import Stage
from seatrial.lint.facts.tests import ENTRY
from seatrial.lint.results import Fix
from seatrial.lint.reward_fixes import rewarding, saving_status, without_early_exit
from seatrial.lint.rule import Hit, rule

_REWARD_FILE = re.compile(
    rf"/logs/verifier/reward\.(txt|json)|.*{HOLE}.*reward.*|(/logs/verifier/)?{HOLE}"
)
_WRITE_ZERO_FIRST = "Write a reward of 0 first, and replace it only when the tests pass."
_CAN_EXIT = "The script can exit here with no reward written."
_ONLY_NAME_IT = {"", "echo", "printf", "rm", "cat", "test", "mkdir", "chmod", "cd", "set"}
_ERREXIT = re.compile(r"(set|\A#!.*) -\w*e|errexit")
_MENTIONS_REWARD = re.compile(r"reward\.(txt|json)|rewardkit")


@rule("verifier", "error", fixable=True)
def missing_reward(stage: Stage) -> Iterator[Hit]:
    """There is a way through `test.sh` that writes no reward.

    Harbor leaves such a trial out of the mean, where it should count as a failure, so scores come
    out too high. The usual cause is `set -e`. Where all that follows the tests is an `if` that
    writes 0 for their failure, the fix puts `set +e` before them. Where the script only runs the
    tests, the fix has their status write the reward. An `exit` on purpose is a warning.

    Bad `tests/test.sh`:

        #!/bin/bash
        set -e
        pytest /tests/test_outputs.py
        if [ $? -eq 0 ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt

    Good `tests/test.sh`:

        #!/bin/bash
        set -e
        echo 0 > /logs/verifier/reward.txt
        pytest /tests/test_outputs.py
        echo 1 > /logs/verifier/reward.txt
    """
    script, source = stage.tests.entry, stage.sources.read(stage.tests.files.get(ENTRY, ""))
    if script is None or source is None or script.error_line:
        return
    commands = commands_in(script.body)
    if not any(_writes_reward(stage, command) for command in commands):
        stray = next((c for c in commands if any("reward" in path for path in c.writes)), None)
        instead = f", but writes {stray.writes[0]}" if stray else ""
        message = f"This script never writes /logs/verifier/reward.txt or reward.json{instead}."
        advice = "Write 1 to /logs/verifier/reward.txt when the tests pass, and 0 when they fail."
        is_sure = not stage.image.is_prebuilt and not stage.image.where("verifier/reward")
        place = Place(source.name, stray.line if stray else 1)
        fix = rewarding(source.text, script.body) if is_sure and not stray else None
        yield Hit(place, "", message, advice, None if is_sure else "note", fix)
        return
    yield from _early_exits(stage, commands)
    # One of each kind is enough, since one remedy serves for all.
    for ending in {ending.how: ending for ending in _endings(stage, script)}.values():
        yield _ending_hit(stage, ending, source, script)


@rule("verifier", "error", fixable=True)
def masked_failure(stage: Stage) -> Iterator[Hit]:
    """`test.sh` reads the status of another command in place of the tests'.

    After `pytest | tee log`, `pytest || true` or a following `echo`, the status is always 0, so
    every agent passes. For a pipe, the fix adds `set -o pipefail`, unless that could change
    what another pipe decides. After a later command, it saves the status.

    Bad `tests/test.sh`:

        #!/bin/bash
        pytest /tests/test_outputs.py | tee /logs/verifier/log.txt
        if [ $? -eq 0 ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt

    Good `tests/test.sh`:

        #!/bin/bash
        set -o pipefail
        pytest /tests/test_outputs.py | tee /logs/verifier/log.txt
        if [ $? -eq 0 ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
    """
    for name, script in stage.tests.scripts.items():
        for check, last, is_piped in masked_checks(script.body):
            message = f"The status of `{_brief(check)}` is lost: that of `{last.program}` is read."
            advice = "Read `${PIPESTATUS[0]}`." if is_piped else "Save `$?` right after the tests."
            text = stage.tests.texts[name].replace("\r\n", "\n")
            fix = _adding_pipefail(stage, name) if is_piped else saving_status(text, check, last)
            yield Hit(Place(name, check.line), "", message, advice, fix=fix)
    yield from _unconditional_reward(stage)


def _adding_pipefail(stage: Stage, name: str) -> Fix | None:
    text = stage.tests.texts[name]
    shebang = text.partition("\n")[0].strip()
    # Another script may be given to `sh`, or be sourced by one that has pipes of its own.
    is_run_by_bash = name == stage.tests.files.get(ENTRY) and re.fullmatch(r"#!.*bash", shebang)
    # With `set -e`, a failing pipe would end the script before it wrote 0.
    if not is_run_by_bash or _ERREXIT.search(text):
        return None
    is_safe = can_set_pipefail(stage.tests.scripts[name].body)
    return Fix(1, shebang, f"{shebang}\nset -o pipefail") if is_safe else None


def _unconditional_reward(stage: Stage) -> Iterator[Hit]:
    script, name = stage.tests.entry, stage.tests.files.get(ENTRY, "")
    commands = commands_in(script.body) if script else []
    writers = [command for command in commands if _writes_reward(stage, command)]
    gives_one = writers and all(re.fullmatch(r"echo \W?1(\.0)?\W?", w.source) for w in writers)
    if script and gives_one and not _endings(stage, script):
        message = "The reward is 1 whatever the tests found."
        yield Hit(Place(name, writers[-1].line), "", message, "Write 0 when they fail.")


def _endings(stage: Stage, script: ShellScript) -> list[Ending]:
    shebang = stage.tests.texts[stage.tests.files[ENTRY]].partition("\n")[0]
    return unrewarded_endings(script.body, shebang, partial(_writes_reward, stage))


def _early_exits(stage: Stage, commands: list[ShellCommand]) -> Iterator[Hit]:
    """Those of a Python script, when it alone writes the reward."""
    if not any(_REWARD_FILE.fullmatch(path) for command in commands for path in command.writes):
        writes_one = any(_REWARD_FILE.fullmatch(path) for path in stage.seen.made)
        for fact in stage.seen.of("exit")[:1] if writes_one else ():
            yield Hit(fact.place, "exit", _CAN_EXIT, _WRITE_ZERO_FIRST, "warning")


def _writes_reward(stage: Stage, command: ShellCommand) -> bool:
    if any(_REWARD_FILE.fullmatch(path) for path in command.writes):
        return True
    if command.program in _ONLY_NAME_IT or "install" in command.words:
        return False
    code = command.heredoc.text if command.heredoc else ""
    if _MENTIONS_REWARD.search(" ".join([*command.words, code])):
        return True
    # The tests' own code may write it, from any file that it imports.
    paths = [resolve(word, command.folder) for word in command.words]
    runs_own_code = code or any(
        path.startswith("/tests") or path.endswith("pytest") for path in paths
    )
    others = (text for name, text in stage.tests.texts.items() if name != stage.tests.files[ENTRY])
    return bool(runs_own_code) and any(re.search(r"reward\.(txt|json)", text) for text in others)


def _ending_hit(stage: Stage, ending: Ending, source: Source, script: ShellScript) -> Hit:
    advice = _WRITE_ZERO_FIRST
    if ending.command is None:
        place = Place(source.name, commands_in(script.body)[-1].line)
        return Hit(place, "end", "The script can reach its end with no reward written.", advice)
    place = Place(source.name, ending.command.line)
    if ending.how == "exit" and _cuts_off_the_reward(stage, script, ending.command):
        message = "The script always exits here, before it writes the reward."
        return Hit(
            place, "exit", message, advice, fix=without_early_exit(source.text, ending.command)
        )
    if ending.how == "exit":
        return Hit(place, "exit", _CAN_EXIT, advice, "warning")
    message = (
        f"If `{_brief(ending.command)}` fails, `set -e` ends the script with no reward written."
    )
    line = source.line(place.line)
    starts_its_line = line.startswith(ending.command.source.partition("\n")[0])
    is_safe = starts_its_line and can_drop_errexit(script.body, ending.command)
    fix = Fix(place.line, line, f"set +e\n{line}") if is_safe else None
    return Hit(place, "errexit", message, advice, fix=fix)


def _cuts_off_the_reward(stage: Stage, script: ShellScript, leaving: ShellCommand) -> bool:
    writers = [one for one in commands_in(script.body) if _writes_reward(stage, one)]
    is_certain = any(node is leaving for node in children(script.body))
    return is_certain and all(one.line > leaving.line for one in writers)


def _brief(command: ShellCommand) -> str:
    text = " ".join(command.source.replace("\\\n", " ").split())
    return text if len(text) <= 50 else f"{text[:47]}..."
