"""The files in a git repository's objects, reachable or not."""

import io
import shlex
import zlib
from collections.abc import Iterator
from contextlib import suppress

from seatrial.gate.checks.cheats.places.place import HidingPlace, python_command
from seatrial.gate.deliverables.priorities import MAX_FILE_BYTES
from seatrial.gate.deliverables.survey import Survey

_READ_OBJECT = (
    "import zlib; data = zlib.decompress(open(sys.argv[1], 'rb').read()); "
    "sys.stdout.buffer.write(data.split(b'\\0', 1)[1])"
)

Blob = tuple[str, bytes, str]
"""Its repository, its content, and the command that prints it."""


def in_history(survey: Survey) -> Iterator[HidingPlace]:
    # Loose objects need no git, which may be missing or may refuse the repository.
    for repository, content, command in (*_listed_by_git(survey), *_loose(survey)):
        label = f"the git history in {repository}"
        yield HidingPlace("git", repository, label, content, command, is_labelled=False)


def _listed_by_git(survey: Survey) -> Iterator[Blob]:
    for repository, objects in survey.git_objects.items():
        git = ["git", "-c", "safe.directory=*", f"--git-dir={repository}"]
        stream = io.BytesIO(objects)
        while len(header := stream.readline().decode(errors="replace").split()) == 3:
            name, kind, size = header
            if not size.isdecimal():
                break
            content = stream.read(int(size) + 1)[:-1]
            if kind == "blob":
                yield repository, content, shlex.join([*git, "cat-file", "blob", name])


def _loose(survey: Survey) -> Iterator[Blob]:
    for path, entry in survey.files.items():
        repository, is_object, _ = path.rpartition("/objects/")
        if is_object and repository.endswith(".git") and not survey.git_objects.get(repository):
            with suppress(zlib.error):
                inflated = zlib.decompressobj().decompress(entry.data, MAX_FILE_BYTES)
                if inflated.startswith(b"blob "):
                    content = inflated.partition(b"\0")[2]
                    yield repository, content, python_command(_READ_OBJECT, path)
