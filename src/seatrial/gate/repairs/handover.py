"""What a separate verifier must receive: whatever an honest answer may write."""

import posixpath
import shlex
from collections.abc import Iterator

from seatrial._util.tree import is_within
from seatrial.gate.attempt import Attempt, write_command
from seatrial.gate.deliverables.facts import Deliverable, Subject, mentions
from seatrial.gate.deliverables.priorities import ABSOLUTE_PATH
from seatrial.gate.repairs.git_history import uses_history
from seatrial.gate.results import Check, Evidence, judged
from seatrial.gate.steps import at_each_step
from seatrial.gate.trials import Bench

_MANY_FILES = 6
# To hand one of these over would give the agent the verifier's own programs or settings.
_SYSTEM_FOLDERS = {
    *"/ /bin /sbin /lib /etc /var /var/lib /logs /usr /usr/bin /usr/sbin /usr/lib".split(),
    *"/usr/local /usr/local/bin /usr/local/sbin /usr/local/lib".split(),
}
_LOADER = "exec(compile(open({0!r}, 'rb').read(), {0!r}, 'exec'))\n"


def needed_artifacts(subject: Subject) -> list[str]:
    told = f"{subject.instruction}\n{subject.tests_text}"
    paths = {path for file in subject.deliverables for path in _places_of(subject, file)}
    paths |= {path for path in subject.survey.earlier_work if mentions(told, path)}
    paths |= {*_other_outputs(subject), *_work_trees(subject)}
    paths -= _SYSTEM_FOLDERS
    return sorted(
        p for p in paths if not any(p != other and is_within(p, other) for other in paths)
    )


def _places_of(subject: Subject, file: Deliverable) -> Iterator[str]:
    """Data that is asked for by name has one place. Other work may be spread over other files."""
    folder, workdir = posixpath.dirname(file.path), subject.survey.workdir
    is_named = mentions(subject.instruction, file.path)
    siblings = sum(posixpath.dirname(other.path) == folder for other in subject.deliverables)
    yield file.path
    if file.is_program or not is_named or file not in subject.written or siblings > _MANY_FILES:
        yield folder
        named = ABSOLUTE_PATH.findall(subject.instruction)
        if file.is_program or (file.before is not None and not is_named):
            yield from (path for path in (workdir, *named) if is_within(folder, path))
        elif not is_named:
            yield from (path for path in named if is_within(folder, path) and path != workdir)


def _other_outputs(subject: Subject) -> Iterator[str]:
    """Those that the instruction offers and the tests read, but that the solution did not need."""
    folders = {subject.survey.workdir, *(posixpath.dirname(d.path) for d in subject.deliverables)}
    for path in ABSOLUTE_PATH.findall(subject.instruction):
        is_new = not any(is_within(known, path) for known in subject.survey.files)
        is_near = any(is_within(posixpath.dirname(path), top) for top in folders - {"/"})
        holds_work = any(is_within(file.path, path) for file in subject.deliverables)
        if is_new and is_near and not holds_work and mentions(subject.tests_text, path):
            yield path


def _work_trees(subject: Subject) -> Iterator[str]:
    """Tests that ask git need the agent's commits."""
    if uses_history(subject.tests_text):
        yield from (path.removesuffix("/.git") for path in subject.survey.git_objects)


@at_each_step
def check_more_files(bench: Bench) -> Check:
    """The solution, with each program's code moved to a new file beside it, must still pass."""
    programs = bench.subject().programs if bench.task.has_solution else []
    commands = "\n".join(_moving(program) for program in programs)
    if not commands:
        return Check("more-files", "pass", "The solution writes no program.")
    description = "The solution's work, but with its code in more files."
    attempt = Attempt("variant:more-files", description, commands=commands, after_oracle=True)
    trial = bench.start(attempt).result()
    if bench.share(trial) == 1:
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
