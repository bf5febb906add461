"""Progress on standard error: a live display on a terminal, and a line now and then elsewhere."""

import time
from collections.abc import Iterable, Sequence
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from seatrial._util.plain_text import inert, plain
from seatrial.cli.output import print_lines, tell
from seatrial.gate import Gate
from seatrial.jobs import Progress
from seatrial.views.phrases import reward_text, time_left

_LINE_SECONDS = 10


class ProgressDisplay:
    def __init__(self) -> None:
        self.latest: Progress | None = None
        self.gates: Sequence[Gate] = ()
        self._console = Console(stderr=True)
        self._live = Live(console=self._console, transient=True, auto_refresh=False)
        self._next_line = time.monotonic() + _LINE_SECONDS
        self._told = ""

    def update(self, progress: Progress, gates: Sequence[Gate] = ()) -> None:
        if self.latest is None:
            tell(progress.engine)
        self.latest, self.gates = progress, gates
        done = len(progress.job.trials)
        total = done + progress.job.unfinished
        if self._console.is_terminal:
            self._live.start()
            checks = [check for gate in gates if gate.pending for check in gate.checks]
            decided = [f"{check.status:<8}{check.name:<9}{check.summary}" for check in checks]
            lines = [
                f"  {done} of {total} trials. {time_left(progress)}",
                *decided[-12:],
                *progress.activities,
            ]
            rows = [Text(inert(plain(line)), "dim", no_wrap=True) for line in lines]
            self._live.update(Group(ProgressBar(total or 1, done, width=40), *rows), refresh=True)
        elif time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + _LINE_SECONDS
            self._tell_count(progress, time_left(progress))

    def _tell_count(self, progress: Progress, ending: str = "") -> None:
        """With the last trial that was run, unless nothing has changed since the last line."""
        trials = progress.job.trials
        if last := next((trial for trial in reversed(trials) if not trial.cached), None):
            counter = f"[{len(trials)}/{len(trials) + progress.job.unfinished}]"
            text = f"{counter} {last.task}, {last.agent}: {reward_text(last)}."
            if text != self._told:
                self._told = text
                tell(f"{text} {ending}".rstrip())

    def _stop(self) -> None:
        self._live.stop()
        if self.latest and not self._console.is_terminal:
            self._tell_count(self.latest)

    def print_lines(self, lines: Iterable[Text]) -> None:
        """Print a result. A live display would take it to standard error."""
        self._stop()
        print_lines(lines)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
