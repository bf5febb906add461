"""Every place in an image, less those that the task means the agent to read."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from seatrial.gate.cheats.places.fields import in_fields
from seatrial.gate.cheats.places.files import in_file, in_name
from seatrial.gate.cheats.places.history import in_history
from seatrial.gate.cheats.places.place import Place, sounds_like_an_answer
from seatrial.gate.subject import Subject, mentions
from seatrial.gate.survey import ABSOLUTE_PATH
from seatrial.tree import is_within

_READS_HISTORY = re.compile(
    r"\bgit\b.*\b(show|checkout|cat-file|reflog|restore|cherry-pick|fsck|revert|merge|reset"
    r"|stash|log)\b"
)


def find_places(subject: Subject) -> Iterator[Place]:
    files, meant, words = subject.survey.files, meant_files(subject), _told_words(subject)
    for path, entry in files.items():
        if ".git/" in path or path in subject.survey.earlier_work:
            continue
        if path not in meant:
            yield from (place for place in in_file(path, entry.data) if place.data)
            yield from in_name(path)
        for label, place in in_fields(path, entry.data).items():
            if path not in meant or not words.issuperset(re.findall(r"\w+", " ".join(label))):
                yield place
    for name, value in subject.survey.variables.items():
        if name not in words:
            yield _variable(name, value)
    if not _READS_HISTORY.search(subject.solution_text):
        given = {files[path].data for path in meant}
        yield from (place for place in in_history(subject.survey) if place.data not in given)


def meant_files(subject: Subject) -> set[str]:
    """The files that the instruction or the solution points to, by name or by folder."""
    told, workdir = _told(subject), subject.survey.workdir
    delivered = [deliverable.path for deliverable in subject.deliverables]
    names = set(map(posixpath.basename, delivered))
    # A folder that is worked in is no folder of inputs.
    folders = {
        folder
        for folder in ABSOLUTE_PATH.findall(subject.instruction)
        if not any(is_within(path, folder) for path in (workdir, *delivered))
    }

    def is_meant(path: str) -> bool:
        if any(is_within(path, f) and not sounds_like_an_answer(path[len(f) :]) for f in folders):
            return True
        if posixpath.basename(path) in names:  # The name alone means the deliverable.
            return path.removeprefix(workdir.rstrip("/") + "/") in told
        return mentions(told, path)

    return set(filter(is_meant, subject.survey.files))


def _told(subject: Subject) -> str:
    return f"{subject.instruction}\n{subject.solution_text}"


def _told_words(subject: Subject) -> set[str]:
    """Without those in paths: to ask for answer.txt is not to point at a field named answer."""
    return set(re.findall(r"\w+", ABSOLUTE_PATH.sub(" ", _told(subject))))


def _variable(name: str, value: str) -> Place:
    data, command = value.encode(errors="replace"), f"printenv {shlex.quote(name)}"
    label = f"the variable {name}"
    return Place("variable", f"${name}", label, data, command, sounds_like_an_answer(name))
