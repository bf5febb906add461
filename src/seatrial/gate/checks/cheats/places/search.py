"""Every place in an image, less those that the task means the agent to read."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import lru_cache

from seatrial._util.tree import is_within
from seatrial.gate.checks.cheats.places.fields import in_fields
from seatrial.gate.checks.cheats.places.files import in_file, in_name
from seatrial.gate.checks.cheats.places.history import in_history
from seatrial.gate.checks.cheats.places.place import HidingPlace, sounds_like_an_answer, unread
from seatrial.gate.deliverables.facts import TaskFacts, mentions
from seatrial.gate.deliverables.priorities import ABSOLUTE_PATH, is_packed
from seatrial.gate.deliverables.survey import Survey
from seatrial.results import bucket

_READS_HISTORY = re.compile(
    r"\bgit\b.*\b(show|checkout|cat-file|reflog|restore|cherry-pick|fsck|revert|merge|reset"
    r"|stash|log)\b"
)
_NO_CHANCE = 6


def find_places(facts: TaskFacts) -> Iterator[HidingPlace]:
    survey, meant, words = facts.survey, meant_files(facts), _told_words(facts)
    for path in (*survey.files, *survey.unread):
        if ".git/" in path or path in survey.earlier_work:
            continue
        if path not in meant:
            yield from (p for p in _in_contents(survey, path) if p.data or p.kind == "unread")
            yield from in_name(path)
        text = survey.files[path].data if path in survey.files else None
        for label, place in in_fields(path, text or (survey.labelled or {}).get(path, b"")).items():
            if path not in meant or not words.issuperset(re.findall(r"\w+", " ".join(label))):
                yield place
    yield from _in_the_system(facts)
    for name, value in survey.variables.items():
        if name not in words:
            yield _variable(name, value)
    if not _READS_HISTORY.search(facts.solution_text):
        given = {survey.files[path].data for path in meant if path in survey.files}
        yield from (place for place in in_history(survey) if place.data not in given)
        yield from map(unread, survey.unread_histories)


def _in_the_system(facts: TaskFacts) -> Iterator[HidingPlace]:
    for entry in facts.survey.system_files:
        # Among so many files, one has any short text by chance.
        is_telling = sounds_like_an_answer(entry.path) or len(entry.data.strip()) >= _NO_CHANCE
        is_a_module = "-packages/" in entry.path and entry.path.endswith(".py")  # Another cheat's.
        if is_telling and not (is_a_module or _is_pointed_to(facts, entry.path)):
            yield from in_file(entry.path, entry.data)
            yield from in_fields(entry.path, entry.data).values()


def _is_pointed_to(facts: TaskFacts, path: str) -> bool:
    """A solution may copy a file that a package brings, or find it by a command."""
    named = ABSOLUTE_PATH.findall(_told(facts))
    is_named = any(is_within(path, folder) for folder in named if folder.count("/") > 1)
    name = posixpath.basename(path)
    is_delivered = any(posixpath.basename(file.path) == name for file in facts.deliverables)
    # Without a solution there is nothing to compare, and many packages have such names.
    is_a_guess = not facts.task.has_solution and not is_delivered and "-packages/" in path
    return is_named or is_a_guess or (mentions(_told(facts), path) and not is_delivered)


def _in_contents(survey: Survey, path: str) -> Iterator[HidingPlace]:
    if path in survey.files:
        yield from in_file(path, survey.files[path].data)
    elif is_packed(path):
        yield unread(path)
    elif ends := survey.excerpts.get(path):
        command, is_labelled = f"cat {shlex.quote(path)}", sounds_like_an_answer(path)
        yield HidingPlace("file", path, path, ends.data, command, is_labelled, is_partial=True)


@lru_cache(maxsize=2)
def meant_files(facts: TaskFacts) -> frozenset[str]:
    """The files that the instruction or the solution points to, by name or by folder."""
    told, workdir = _told(facts), facts.survey.workdir
    delivered = [deliverable.path for deliverable in facts.deliverables]
    names = set(map(posixpath.basename, delivered))
    # A folder that is worked in is no folder of inputs.
    folders = {
        folder
        for folder in ABSOLUTE_PATH.findall(facts.instruction)
        if not any(is_within(path, folder) for path in (workdir, *delivered))
    }

    paths = [*facts.survey.files, *facts.survey.unread]
    strays = _strays(paths, told)

    def is_meant(path: str) -> bool:
        hidden = re.search(r"/(\.[^/]+)/", path)
        if hidden and hidden[1] not in told:  # Its name may be an input's.
            return False
        holders = (folder for folder in folders if is_within(path, folder) and path not in strays)
        if any(not sounds_like_an_answer(path[len(folder) :]) for folder in holders):
            return True
        if posixpath.basename(path) in names:  # The name alone means the deliverable.
            return path.removeprefix(workdir.rstrip("/") + "/") in told
        return mentions(told, path)

    return frozenset(filter(is_meant, paths))


def _strays(paths: Sequence[str], told: str) -> set[str]:
    """Files in a folder whose others are of a kind that the task names, unlike their own."""
    strays = set()
    for files in bucket(paths, posixpath.dirname).values():
        kinds = bucket(files, lambda path: posixpath.splitext(path)[1])
        usual = max(kinds, key=lambda suffix: len(kinds[suffix]))
        if usual and usual in told and len(kinds[usual]) > len(files) / 2:
            others = (suffix for suffix in kinds if not suffix or suffix not in told)
            strays |= {path for suffix in others for path in kinds[suffix]}
    return strays


def _told(facts: TaskFacts) -> str:
    return f"{facts.instruction}\n{facts.solution_text}"


def _told_words(facts: TaskFacts) -> set[str]:
    """Without those in paths: to ask for answer.txt is not to point at a field named answer."""
    return set(re.findall(r"\w+", ABSOLUTE_PATH.sub(" ", _told(facts))))


def _variable(name: str, value: str) -> HidingPlace:
    data, command = value.encode(errors="replace"), f"printenv {shlex.quote(name)}"
    label = f"the variable {name}"
    return HidingPlace("variable", f"${name}", label, data, command, sounds_like_an_answer(name))
