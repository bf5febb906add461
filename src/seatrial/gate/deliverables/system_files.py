"""The few files among the system's and the installed packages that could hold an answer."""

import os
import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Mapping

from seatrial._util.files import read_text
from seatrial._util.tree import Entry
from seatrial.gate.deliverables import container_files, formats
from seatrial.gate.deliverables.media import pictures
from seatrial.gate.deliverables.priorities import ABSOLUTE_PATH, BY_PRODUCTS, within_budget
from seatrial.task import TaskFolder
from seatrial.trial.containers.container import Container

_MAX_WANTED, _MAX_FILES = 40, 400
_TELLING = ("*answer*", "*expected*", "*solution*", "*solve.*", "*golden*", "*truth*")
_HAVE_LAYOUTS = ("json", "jsonl", "csv", "tsv", "yaml", "yml", "xml", "npz", *pictures.SUFFIXES)
_SYSTEM = re.compile(r"(^|[\s/])(etc|usr|lib\w*|s?bin|boot|var|\.cache)(/|\s|$)")
_PLAIN = re.compile(
    r"(python3? -m |uv )?(apt(-get)?|pip3?|rm|mkdir|useradd|groupadd|chown|chmod)\b[^>$`]*"
)
_MAX_CONTEXT = 5_000


def read(
    container: Container, task: TaskFolder, work: Mapping[str, int], known: Collection[str]
) -> tuple[Entry, ...]:
    """``work`` has the sizes of what the solution wrote. The ``known`` paths are left out."""
    sizes = dict([(p, n) for p, n in work.items() if not BY_PRODUCTS.search(p)][:_MAX_WANTED])
    paths = [*sizes] or ABSOLUTE_PATH.findall(task.instruction)[:_MAX_WANTED]
    tails = [t for p in paths if formats.suffix_of(p) in ("py", "js") for t in tails_of(p)]
    likely = list(_likely(sizes))[1:] if _may_add_to_the_system(task) else []
    if not (tails or likely):
        return ()
    settings = f"tails=({shlex.join(tails)})\nlikely=({shlex.join(likely)})\n"
    user = task.config.agent.user
    found = container_files.run_script(container, settings + container_files.script("system"), user)
    rows = (row.split(b" ", 1) for row in found.get("files", b"").split(b"\0")[:-1])
    listed = {os.fsdecode(path): int(size) for size, path in rows}
    names, exact = set(map(posixpath.basename, paths)), set(sizes.values())
    order = sorted(
        (path for path in listed if path not in known),
        key=lambda p: (posixpath.basename(p) not in names, listed[p] not in exact, listed[p]),
    )
    chosen = within_budget(order, listed, _MAX_FILES)
    return tuple(container_files.read_whole(container, chosen, user).values())


def tails_of(path: str) -> list[str]:
    """The paths that a module could have within a folder of packages, the longest first."""
    parts = path.strip("/").split("/")
    is_a_package = parts[-1] in ("__init__.py", "index.js")
    starts = range(len(parts) - 1 if is_a_package else len(parts))
    return ["/".join(parts[start:]) for start in starts]


def _likely(sizes: Mapping[str, int]) -> Iterator[str]:
    """Tests for ``find``, each after an ``-o``: a telling name, or a deliverable's name or size."""
    for pattern in _TELLING:
        yield from ("-o", "-iname", pattern)
    for path, size in sizes.items():
        yield from ("-o", "-size", f"+{max(0, size - 3)}c", "-size", f"-{size + 3}c")
        if formats.kind_of(path, None) not in formats.PROGRAMS:
            yield from ("-o", "-name", posixpath.basename(path))
        if formats.suffix_of(path) in _HAVE_LAYOUTS:
            near = ("-size", f"+{size // 4}c", "-size", f"-{size * 4}c")
            yield from ("-o", "-name", f"*.{formats.suffix_of(path)}", *near)


def _may_add_to_the_system(task: TaskFolder) -> bool:
    """An official image with a registry's packages holds no answer, and is slow to walk."""
    context = task.environment.context
    if not (context / "Dockerfile").is_file():
        return True
    text = read_text(context / "Dockerfile").replace("\\\n", " ")
    steps = re.findall(r"(?im)^\s*(FROM|RUN|COPY|ADD|WORKDIR)\s+(.*)", text)
    for word, rest in ((word.upper(), rest) for word, rest in steps):
        commands = (command.strip() for command in re.split(r"&&|\|\|?|;", rest))
        if word == "RUN":
            is_plain = all(map(_PLAIN.fullmatch, commands)) and not re.search(
                r"install.* [./]", rest
            )
        else:
            is_plain = "/" not in rest if word == "FROM" else not _SYSTEM.search(rest)
        if not is_plain:
            return True
    copied = (path.relative_to(context).as_posix() for path in context.rglob("*/"))
    return any(_SYSTEM.search(name) for name, _ in zip(copied, range(_MAX_CONTEXT), strict=False))
