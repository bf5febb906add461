"""Reading dpkg's database: what each package depends on, and which programs are its own."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

DATABASE = Path("/var/lib/dpkg")
PROGRAM_FOLDERS = ("/usr/sbin", "/usr/bin", "/usr/games")

_CHANGED_BY_INSTALLS = (
    "/etc/ld.so.cache",
    "/etc/ssl/certs/ca-certificates.crt",
    "/usr/bin",
    "/usr/lib",
    "/usr/sbin",
    "/var/lib/dpkg/status",
)
_FIELD = re.compile(r"(?m)^([\w-]+): (.*)")
_NAME = re.compile(r"(?:^|[|,])\s*([a-z0-9][a-z0-9+.-]*)")


@dataclass(frozen=True)
class Package:
    record: str
    """Its paragraph of the file ``status``."""
    fields: Mapping[str, str]

    @property
    def version(self) -> str:
        return self.fields.get("Version", "")

    def needs(self, *kinds: str) -> Iterator[list[str]]:
        """Each is a choice of names, of which one will do."""
        for kind in kinds:
            yield from filter(None, map(_NAME.findall, self.fields.get(kind, "").split(",")))


def read_status(text: str) -> dict[str, Package]:
    """The installed packages, less those for a second architecture."""
    packages = [Package(part, dict(_FIELD.findall(part))) for part in text.split("\n\n")]
    present = [p for p in packages if p.fields.get("Status", "").endswith(" installed")]
    own = {p.fields.get("Architecture") for p in present if p.fields["Package"] == "dpkg"}
    return {
        p.fields["Package"]: p for p in present if p.fields.get("Architecture") in {"all", *own}
    }


class Installed:
    """The host's packages. It has none if it does not use dpkg."""

    def __init__(self) -> None:
        self.packages = read_status(_read(DATABASE / "status"))
        self._providers = {name: [name] for name in self.packages}
        for name, package in self.packages.items():
            for virtual, *_ in package.needs("Provides"):
                self._providers.setdefault(virtual, []).append(name)

    def find(self, request: str) -> str | None:
        """The package that `apt-get install` would take for ``jq`` or ``jq=1.6*``."""
        name, _, version = request.partition("=")
        for found in self._providers.get(name, [])[:1]:
            if fnmatchcase(self.packages[found].version, version or "*"):
                return found
        return None

    def with_dependencies(
        self, names: Iterable[str], *, beside: Collection[str] = (), recommends: bool = False
    ) -> set[str]:
        """Of a choice of dependencies, one that is taken already or is in ``beside`` will do."""
        kinds = ("Pre-Depends", "Depends", *(["Recommends"] if recommends else []))
        queue = [name for name in names if name in self.packages]
        taken = set(queue)
        for name in queue:
            for choice in self.packages[name].needs(*kinds):
                offers = [one for each in choice for one in self._providers.get(each, ())]
                at_hand = [one for one in offers if one in taken or one in beside]
                if offers and (chosen := (at_hand or offers)[0]) not in taken:
                    taken.add(chosen)
                    queue.append(chosen)
        return taken

    def programs(self, names: Collection[str]) -> set[str]:
        """Their paths, with those that they have by way of alternatives, such as awk."""
        paths = (*self._files(names), *(link for _, link, _ in self.alternatives(names)))
        return {p for p in paths if os.path.dirname(p) in PROGRAM_FOLDERS and os.path.lexists(p)}  # noqa: PTH120

    def alternatives(self, names: Collection[str]) -> Iterator[tuple[str, str, str]]:
        """Each name in /etc/alternatives, its link and its target, if these packages were all."""
        files = self._files(names)
        for group in sorted(DATABASE.glob("alternatives/*")):
            head, _, body = _read(group).partition("\n\n")
            links = [group.name, *head.split("\n")[1:]]
            lines, size = body.split("\n"), len(links) // 2 + 1
            # A choice is its path, its priority, and a line for each further link.
            choices = [lines[at : at + size] for at in range(0, len(lines) - size, size)]
            if ours := [choice for choice in choices if _merged(choice[0]) in files]:
                path, _, *others = max(ours, key=lambda choice: int(choice[1]))
                rows = zip(links[::2], map(_merged, links[1::2]), [path, *others], strict=True)
                yield from (row for row in rows if row[2])

    def records(self, names: Collection[str]) -> dict[str, str]:
        """What the database's shared files say of these packages, by the file's name."""
        lines = _read(DATABASE / "diversions").splitlines(keepends=True)
        diversions = (lines[at : at + 3] for at in range(0, len(lines), 3))
        return {
            "status": "".join(
                f"{self.packages[name].record.strip()}\n\n" for name in sorted(names)
            ),
            "diversions": "".join("".join(one) for one in diversions if one[-1].strip() in names),
        }

    def own_records(self, names: Collection[str]) -> Iterator[Path]:
        """The database's files that are each about one of these packages."""
        stems = {stem for name in names for stem in self._stems(name)}
        return (file for file in DATABASE.glob("info/*") if file.stem in stems)

    def _stems(self, name: str) -> tuple[str, str]:
        return name, f"{name}:{self.packages[name].fields['Architecture']}"

    def _files(self, names: Collection[str]) -> set[str]:
        lists = (DATABASE / f"info/{stem}.list" for name in names for stem in self._stems(name))
        return {_merged(line) for file in lists for line in _read(file).splitlines()}


def host_state() -> list[tuple[str, int]]:
    """Changes whenever packages are installed on the host, which outdates every layer."""
    return [
        (name, Path(name).stat().st_mtime_ns)
        for name in _CHANGED_BY_INSTALLS
        if Path(name).exists()
    ]


def all_programs() -> Iterator[str]:
    """Whatever is in the host's folders of programs, be it from a package or not."""
    for folder in map(Path, PROGRAM_FOLDERS):
        if folder.is_dir() and not folder.is_symlink():
            yield from map(str, folder.iterdir())


def _merged(path: str) -> str:
    return f"/usr{path}" if path.startswith(("/bin/", "/sbin/")) else path


def _read(file: Path) -> str:
    try:
        return file.read_text("utf-8", "replace")
    except OSError:
        return ""
