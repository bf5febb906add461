"""Time the workbench in a browser: from saving a test file, and with a thousand tasks.

python benchmarks/workbench.py

It needs the `test` extra, Chromium, and both engines.
"""

import argparse
import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, expect

import seatrial as st
from seatrial.gate.history import FolderMark, history_file, record
from seatrial.gate.results import Check, Gate
from seatrial.settings import load_settings
from seatrial.task.hashes import hash_task

sys.path.append(str(Path(__file__).parent.parent / "tests" / "lab"))
from harness import Author, chromium, open_page, running_lab

FINDINGS_TARGET_SECONDS = 0.5
VERDICT_TARGET_SECONDS = {"local": 2, "docker": 3}
KEYSTROKE_TARGET_SECONDS = 0.1
MANY_TASKS = 1000
TYPING_SECONDS = 4
"""Between two saves. The next containers start meanwhile."""

Figure = tuple[str, list[float], float | None]
RIGHT, WRONG = '"/app/orders.json")', '"/app/result.json")'
STOPWATCH = Path(__file__).with_name("workbench.js").read_text()


def save_figures(author: Author, engine: str, rounds: int) -> Iterator[Figure]:
    """Each save breaks or mends the tests, with text that no cache has seen."""
    name, page = f"on-{engine}", author.page
    tests = f"{name}/tests/test_outputs.py"
    author.store_settings({"engine": engine})
    author.arrive()
    author.new_task(name)
    page.get_by_role("switch", name="Check on save").click()
    author.expect_verdict("Passes so far")
    findings, verdicts = [], []
    for number in range(2 * rounds):
        breaks = number % 2 == 0
        old, new = (RIGHT, WRONG) if breaks else (WRONG, RIGHT)
        author.edit(tests, old, f"{new}  # {uuid.uuid4().hex}")
        time.sleep(TYPING_SECONDS)
        page.evaluate("breaks => stopwatch.watchSave(breaks)", breaks)
        page.keyboard.press("ControlOrMeta+S")
        seconds = page.evaluate("stopwatch.result")
        findings.append(seconds["findings"])
        verdicts.append(seconds["verdict"])
    page.get_by_role("switch", name="Check on save").click()
    yield f"{engine}: findings", findings, FINDINGS_TARGET_SECONDS
    yield f"{engine}: quick verdict", verdicts, VERDICT_TARGET_SECONDS[engine]


@contextmanager
def many_tasks(folder: Path) -> Iterator[None]:
    """Each is given a verdict on record, which is the most work for the list."""
    settings = load_settings()
    paths = [st.new(folder / f"group-{n % 10}" / f"task-{n:04}").path for n in range(MANY_TASKS)]
    for path in paths:
        record(
            Gate(path, (Check("lint", "pass", ""),)), hash_task(path), FolderMark.of(path), settings
        )
    try:
        yield
    finally:
        for path in paths:
            history_file(path, settings).unlink()


def sidebar_figures(page: Page, rounds: int) -> Iterator[Figure]:
    yield "sidebar: first listing", [page.evaluate("n => stopwatch.list(n)", MANY_TASKS)], None
    started = time.monotonic()
    expect(page.locator("#seatrial-tasks li", has_text="reading")).to_have_count(0, timeout=600_000)
    yield "sidebar: every state", [time.monotonic() - started], None
    typed = ["t", "task-0", "task-07", "task-0777", "pass", ""] * rounds
    seconds = [page.evaluate("text => stopwatch.filter(text)", text) for text in typed]
    expect(page.locator("#seatrial-tasks li").nth(MANY_TASKS - 1)).to_be_attached()
    yield "sidebar: keystroke", seconds, KEYSTROKE_TARGET_SECONDS


def figures(scratch: Path, engines: list[str], rounds: int) -> Iterator[Figure]:
    with (
        running_lab(scratch / "home", scratch / "root") as lab,
        chromium() as browser,
        open_page(browser) as page,
    ):
        page.add_init_script(STOPWATCH)
        author = Author(lab, page)
        for engine in engines:
            yield from save_figures(author, engine, rounds)
        with many_tasks(lab.root):
            yield from sidebar_figures(page, rounds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="each is two saves")
    parser.add_argument("--engine", action="append", choices=VERDICT_TARGET_SECONDS)
    args, met = parser.parse_args(), True
    with tempfile.TemporaryDirectory() as scratch:
        engines = args.engine or list(VERDICT_TARGET_SECONDS)
        for label, seconds, target in figures(Path(scratch).resolve(), engines, args.rounds):
            median = statistics.median(seconds)
            met &= target is None or median <= target
            aim = f", target {target} s" if target else ""
            print(f"{label:<24}{median:6.2f} s  worst of {len(seconds)}: {max(seconds):.2f} s{aim}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
