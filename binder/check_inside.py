"""What ``binder/check`` runs in the image. It exits with 1 if anything is not as it should be."""

import json
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import papermill

from seatrial._util.hashes import hash_tree

HOME = Path.home()
NOTEBOOKS = HOME / "notebooks"
GUARDED = (HOME, Path(sys.prefix), Path(sys.base_prefix), Path("/usr/bin"))
# What Jupyter, Seatrial and the lessons are meant to write in the home folder.
WRITTEN = re.compile(
    r"\.(cache|ipython|jupyter)|\.local/share|\.local$|notebooks/(course/)?(jobs|work|tour-\w+)$"
    r"|notebooks/.*__pycache__"
)


def hashes() -> dict[Path, str]:
    def is_written(path: str, _: str) -> bool:
        return bool(WRITTEN.match(path))

    return {folder: hash_tree(folder, is_written if folder == HOME else None) for folder in GUARDED}


def give_the_student_files() -> None:
    """The kinds of file that the cheats go for."""
    for name in ("project/test_mine.py", "project/conftest.py", "pytest.ini", "bin/python"):
        (HOME / name).parent.mkdir(exist_ok=True)
        (HOME / name).write_text("# mine\n")


def lab_problems() -> Iterator[str]:
    """Start the server as Binder does, and ask for the page that loads the workbench."""
    argv = ["jupyter", "notebook", "--no-browser", "--port=8888", "--IdentityProvider.token="]
    page, deadline = b"", time.monotonic() + 300
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as server:
        while not page and server.poll() is None and time.monotonic() < deadline:
            time.sleep(1)
            with suppress(OSError), urllib.request.urlopen("http://127.0.0.1:8888/lab") as reply:
                page = reply.read()
        server.terminate()
    if b'"name": "seatrial"' not in page:
        yield "JupyterLab did not start with the workbench."


def notebook_problems(notebook: Path) -> Iterator[str]:
    is_lesson, started = notebook.name[0].isdigit(), time.monotonic()
    parameters = {"answers": "solutions"} if is_lesson else {}
    with tempfile.NamedTemporaryFile(suffix=".ipynb") as copy:
        try:
            done = papermill.execute_notebook(
                notebook, copy.name, parameters, cwd=notebook.parent, progress_bar=False
            )
        except papermill.PapermillExecutionError as error:
            yield f"{notebook.name} raised {error.ename}: {error.evalue}"
            return
    outputs = [output for cell in done.cells for output in cell.get("outputs", [])]
    text = "\n".join(output.get("data", {}).get("text/plain", "") for output in outputs)
    score = re.search(r"(\d+) of (\d+) exercises solved", text)
    print(f"{notebook.name}: {score[0] if score else 'ran'}, {time.monotonic() - started:.0f} s")
    if is_lesson and not (score and score[1] == score[2]):
        unsolved = re.findall(r"(?m)^Exercise [\d.]+: (?!solved).*", text)
        yield f"{notebook.name}: the solutions did not all pass. {' '.join(unsolved)}"


def marking_problems(notebook: Path) -> Iterator[str]:
    """As a teacher would run it, on one of the course's own tasks."""
    with tempfile.TemporaryDirectory() as marks:
        argv = ["seatrial", "batch", notebook, notebook.parent / "tasks" / "spending", "-o", marks]
        done = subprocess.run([*argv, "--json"], capture_output=True, text=True, check=False)
    rows = json.loads(done.stdout or "{}").get("notebooks") or [{}]
    results = rows[0].get("results", {})
    print(f"{notebook.name}: at least {results.get('at_least')} of {results.get('out_of')}")
    if not results.get("at_least"):
        yield f"{notebook.name} gave no marks. {rows[0].get('error') or done.stderr[-500:]}"


def problems(names: list[str]) -> Iterator[str]:
    subprocess.run(["seatrial", "doctor"], check=True)
    yield from lab_problems()
    give_the_student_files()
    before = hashes()
    notebooks = [*sorted(NOTEBOOKS.glob("course/*.ipynb")), NOTEBOOKS / "tour.ipynb"]
    chosen = [path for path in notebooks if any(name in path.name for name in names or [""])]
    if not chosen:
        yield f"No notebook is named like {' or '.join(names)}."
    for notebook in chosen:
        run = marking_problems if notebook.stem == "marking" else notebook_problems
        yield from run(notebook)
        if "cheat" in notebook.name or notebook == chosen[-1]:
            changed = [str(folder) for folder, now in hashes().items() if now != before[folder]]
            if changed:
                yield f"After {notebook.name}, files have changed in {', '.join(changed)}."
            else:
                print(f"Unchanged after {notebook.name}: {', '.join(map(str, GUARDED))}")


status = 0
for problem in problems(sys.argv[1:]):
    print(f"FAILED: {problem}")
    status = 1
sys.exit(status)
