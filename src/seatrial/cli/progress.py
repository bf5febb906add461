"""Progress on standard error: a live display on a terminal, and plain lines anywhere else."""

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
from seatrial.views.phrases import reward_text


class ProgressDisplay:
    def __init__(self) -> None:
        self.latest: Progress | None = None
        self.gates: Sequence[Gate] = ()
        self._console = Console(stderr=True)
        self._live = Live(console=self._console, transient=True, auto_refresh=False)
        self._reported: set[str] = set()

    def update(self, progress: Progress, gates: Sequence[Gate] = ()) -> None:
        if self.latest is None:
            tell(progress.engine)
        elif self.latest.job.path != progress.job.path:
            self._reported.clear()  # Hardening runs several jobs, each counted from one.
        self.latest, self.gates = progress, gates
        done = len(progress.job.trials)
        total = done + progress.job.unfinished
        if self._console.is_terminal:
            self._live.start()
            checks = [check for gate in gates if gate.pending for check in gate.checks]
            decided = [f"{check.status:<8}{check.name:<9}{check.summary}" for check in checks]
            lines = [f"  {done} of {total} trials", *decided[-12:], *progress.activities]
            rows = [Text(inert(plain(line)), "dim", no_wrap=True) for line in lines]
            self._live.update(Group(ProgressBar(total or 1, done, width=40), *rows), refresh=True)
            return
        fresh = [trial for trial in progress.job.trials if not trial.cached]
        for trial in fresh:
            if trial.name not in self._reported:
                self._reported.add(trial.name)
                counter = f"[{done - len(fresh) + len(self._reported)}/{total}]"
                tell(f"{counter} {trial.task}, {trial.agent}: {reward_text(trial)}")

    def print_lines(self, lines: Iterable[Text]) -> None:
        """Print a result. A live display would take it to standard error."""
        self._live.stop()
        print_lines(lines)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()
