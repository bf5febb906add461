"""Whether lint sees the wrong paths that a commit repaired, and falls silent after it.

    python benchmarks/lint_repairs.py BEFORE AFTER

Each is a folder of tasks, checked out on one side of the commit. A repaired path is one that the
instruction gained, and that the tests already used. Only alignment errors and warnings count.
"""

import argparse
import re
from pathlib import Path

from seatrial.lint.run import lint_task
from seatrial.task.loader import find_tasks

PATH = re.compile(r"(?<![\w/.])(?:/[\w.-]*\w)+")


def repaired_paths(before: Path, after: Path) -> set[str]:
    old, new = (
        set(PATH.findall((task / "instruction.md").read_text())) for task in (before, after)
    )
    tests = "".join(file.read_text(errors="replace") for file in before.glob("tests/*.*"))
    return {path for path in new - old if path in PATH.findall(tests)}


def flagged(task: Path, paths: set[str]) -> set[str]:
    findings = [part for one in lint_task(task, matrix=False).findings for part in one.parts]
    subjects = [f.subject for f in findings if f.group == "alignment" and f.severity != "note"]
    return {path for path in paths if any(f"{s}/".startswith(f"{path}/") for s in subjects)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    folders = parser.parse_args()
    rows = []
    for before in find_tasks([folders.before]):
        after = folders.after / before.relative_to(folders.before)
        if after.is_dir() and (paths := repaired_paths(before, after)):
            rows.append((paths, flagged(before, paths), flagged(after, paths)))
            for path in sorted(paths - rows[-1][1]):
                print(f"missed before: {before.name} {path}")
            for path in sorted(rows[-1][2]):
                print(f"flagged after: {before.name} {path}")
    for unit, count in (("paths", len), ("tasks", bool)):
        total, found, left = (sum(map(count, column)) for column in zip(*rows, strict=True))
        print(f"{total} repaired {unit}: {found} flagged before, {left} after")


if __name__ == "__main__":
    main()
