"""Where an answer is run: on fresh copies of the tasks, so that no other cell can sway it."""

import linecache
import tempfile
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from IPython.utils.capture import capture_output

import seatrial as st
from coach.cases import Case
from coach.feedback import NotYetError

COURSE = Path(__file__).resolve().parent.parent
TASKS = COURSE / "tasks"
TESTS = "tests/test_outputs.py"

_CELL = "<your cell>"
_QUOTED_LINES = 12
_FIRST_CASES = 2
# A trial that has no reward for any other reason says nothing about the answer.
_VERIFIERS_FAULTS = ("RewardFile", "Verifier")


class AnswerRunner:
    def __init__(self, folder: Path, namespace: dict[str, Any]) -> None:
        self._folder, self._namespace = folder, namespace

    def scratch(self) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix="", dir=self._folder))

    def task(self, name: str, files: Mapping[str, str] | None = None) -> st.Task:
        """A copy of one of the course's tasks, with these files in place of its own."""
        task = st.new(self.scratch() / name, template=TASKS / name)
        for relative, text in (files or {}).items():
            (task.path / relative).write_text(text, encoding="utf-8")
        return task

    def run(self, task: st.Task, agent: str, **options: Any) -> st.Job:
        with capture_output():
            job = task.run(agent, jobs_dir=self._folder / "jobs", **options)
        for trial in job.trials:
            if trial.reward is None and not trial.error.kind.startswith(_VERIFIERS_FAULTS):
                raise st.SeatrialError(str(trial.error))
        return job

    def agent(self, script: str, suffix: str = ".sh") -> str:
        file = self.scratch() / f"answer{suffix}"
        file.write_text(script, encoding="utf-8")
        return f"script:{file}"

    def attempt(self, task: st.Task, script: str, suffix: str = ".sh") -> st.Trial:
        return self.run(task, self.agent(script, suffix)).trials[0]

    def attempts(self, task: st.Task, scripts: Sequence[str]) -> list[st.Trial]:
        """A trial of each shell script, all in one job, where a try's seed picks its script."""
        branches = "".join(f"{seed})\n{script}\n;;\n" for seed, script in enumerate(scripts))
        agent = self.agent(f'case "$SEATRIAL_SEED" in\n{branches}esac\n')
        job = self.run(task, agent, k=len(scripts), seed=0)
        return sorted(job.trials, key=lambda trial: trial.seed)

    def hold_to(self, task: st.Task, cases: Iterable[Case]) -> int:
        """Demand each case's verdict of the task's verifier. Return how many trials that took."""
        cases = list(cases)
        # A few go first, so that most mistakes are told without the wait for the rest.
        for some in filter(None, (cases[:_FIRST_CASES], cases[_FIRST_CASES:])):
            scripts = [case.script for case in some for _ in range(case.tries)]
            trials = iter(self.attempts(task, scripts))
            for case in some:
                _require_verdict(case, list(islice(trials, case.tries)))
        return sum(case.tries for case in cases)

    def functions(self, code: str, *names: str) -> list[Callable[..., Any]]:
        """Run a cell of Python, and return these functions of it. What they raise is feedback."""
        for name in names:
            self._namespace.pop(name, None)
        linecache.cache[_CELL] = (len(code), None, code.splitlines(keepends=True), _CELL)
        with _as_feedback("Your cell"):
            exec(compile(code, _CELL, "exec"), self._namespace)
        for name in names:
            if not callable(self._namespace.get(name)):
                raise NotYetError(f"Your cell must define a function called `{name}`.")
        return [_as_feedback(f"`{name}`")(self._namespace[name]) for name in names]


def original(task: str, relative: str) -> str:
    return (TASKS / task / relative).read_text(encoding="utf-8")


def delivered(trial: st.Trial, path: str) -> str:
    """The text of a file that the agent handed in. It is empty if there is none."""
    file = trial.state["artifacts"].get(path)
    return file.read_text(encoding="utf-8", errors="replace") if file else ""


def what_happened(trial: st.Trial) -> str:
    """The part of a trial's output that explains its reward."""
    failures = "\n".join(test.message for test in trial.tests if test.message)
    parts = {
        "The agent printed": trial.agent_output,
        "The verifier said": failures or trial.verifier_output,
        "The trial's error": str(trial.error or ""),
    }
    return "\n\n".join(
        f"{title}:\n" + "\n".join(text.strip().splitlines()[-_QUOTED_LINES:])
        for title, text in parts.items()
        if text.strip()
    )


def _require_verdict(case: Case, trials: Sequence[st.Trial]) -> None:
    if wrong := [trial for trial in trials if trial.reward != case.reward]:
        reward = wrong[0].reward
        earned = "got no reward at all" if reward is None else f"earned {reward:g}"
        when = f" in {len(wrong)} of {case.tries} tries" if case.tries > 1 else ""
        why = "" if reward == 1 else what_happened(wrong[0])  # Tests that pass say only "OK".
        raise NotYetError(
            f"An agent that {case.description} {earned}{when}. It should earn {case.reward}.",
            f"The agent ran:\n{case.script}\n\n{why}".strip(),
        )


@contextmanager
def _as_feedback(what: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == _CELL]
        lines = [*traceback.format_list(frames[-3:]), *traceback.format_exception_only(error)]
        raise NotYetError(f"{what} raised {type(error).__name__}.", "".join(lines)) from error
