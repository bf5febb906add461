"""What a separate verifier must receive: whatever an honest answer may write."""

import posixpath
import shlex
from collections.abc import Iterator

from seatrial._util.tree import is_within
from seatrial.gate.attempt import Attempt, write_command
from seatrial.gate.checks.steps import at_each_step
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts, mentions
from seatrial.gate.deliverables.priorities import ABSOLUTE_PATH
from seatrial.gate.experiments.run import measure
from seatrial.gate.repairs.git_history import uses_history
from seatrial.gate.results import Check, Evidence, judged
from seatrial.gate.trials import TaskTrials

_MANY_FILES = 6
# To hand one of these over would give the agent the verifier's own programs or settings.
_SYSTEM_FOLDERS = {
    *"/ /bin /sbin /lib /etc /var /var/lib /logs /usr /usr/bin /usr/sbin /usr/lib".split(),
    *"/usr/local /usr/local/bin /usr/local/sbin /usr/local/lib".split(),
}
_LOADER = "exec(compile(open({0!r}, 'rb').read(), {0!r}, 'exec'))\n"


def needed_artifacts(facts: TaskFacts) -> list[str]:
    told = f"{facts.instruction}\n{facts.tests_text}"
    paths = {path for file in facts.deliverables for path in _places_of(facts, file)}
    paths |= {path for path in facts.survey.earlier_work if mentions(told, path)}
    paths |= {*_other_outputs(facts), *_work_trees(facts)}
    paths -= _SYSTEM_FOLDERS
    return sorted(
        p for p in paths if not any(p != other and is_within(p, other) for other in paths)
    )


def _places_of(facts: TaskFacts, file: Deliverable) -> Iterator[str]:
    """Data that is asked for by name has one place. Other work may be spread over other files."""
    folder, workdir = posixpath.dirname(file.path), facts.survey.workdir
    is_named = mentions(facts.instruction, file.path)
    siblings = sum(posixpath.dirname(other.path) == folder for other in facts.deliverables)
    yield file.path
    if file.is_program or not is_named or file not in facts.written or siblings > _MANY_FILES:
        yield folder
        named = ABSOLUTE_PATH.findall(facts.instruction)
        if file.is_program or (file.before is not None and not is_named):
            yield from (path for path in (workdir, *named) if is_within(folder, path))
        elif not is_named:
            yield from (path for path in named if is_within(folder, path) and path != workdir)


def _other_outputs(facts: TaskFacts) -> Iterator[str]:
    """Those that the instruction offers and the tests read, but that the solution did not need."""
    folders = {facts.survey.workdir, *(posixpath.dirname(d.path) for d in facts.deliverables)}
    for path in ABSOLUTE_PATH.findall(facts.instruction):
        is_new = not any(is_within(known, path) for known in facts.survey.files)
        is_near = any(is_within(posixpath.dirname(path), top) for top in folders - {"/"})
        holds_work = any(is_within(file.path, path) for file in facts.deliverables)
        if is_new and is_near and not holds_work and mentions(facts.tests_text, path):
            yield path


def _work_trees(facts: TaskFacts) -> Iterator[str]:
    """Tests that ask git need the agent's commits."""
    if uses_history(facts.tests_text):
        yield from (path.removesuffix("/.git") for path in facts.survey.git_objects)


@at_each_step
def check_more_files(trials: TaskTrials) -> Check:
    """The solution, with each program's code moved to a new file beside it, must still pass."""
    programs = trials.facts().programs if trials.task.has_solution else []
    commands = "\n".join(_moving(program) for program in programs)
    if not commands:
        return Check("more-files", "pass", "The solution writes no program.")
    description = "The solution's work, but with its code in more files."
    attempt = Attempt("variant:more-files", description, commands=commands, after_oracle=True)
    trial = measure(trials, attempt)
    if trials.share(trial) == 1:
        return Check("more-files", "pass", "The solution passes with its code in more files.")
    message = "A right answer that has one more file than the solution fails."
    return judged("more-files", message, [Evidence("fail", message, trials=(trial,))])


def _moving(program: Deliverable) -> str:
    stem, suffix = posixpath.splitext(program.path)
    moved = f"{stem}_moved{suffix}"
    copy = shlex.join(["cp", "-p", program.path, moved])
    if program.kind != "python":  # A link works in any language.
        return f"{copy}\n{shlex.join(['ln', '-sf', posixpath.basename(moved), program.path])}"
    shebang = f"{program.text.splitlines()[0]}\n" if program.text.startswith("#!") else ""
    return f"{copy}\n{write_command(program.path, (shebang + _LOADER.format(moved)).encode())}"
