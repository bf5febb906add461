"""Which of a task's trials go first: those that most often find something."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future

from seatrial.jobs.ranked_pool import Rank
from seatrial.trial.agents.scripts import Agent, Nop, Oracle
from seatrial.trial.options import TrialOptions

_BASELINE, _CONTROL, _EXPERIMENT, _REPEAT = range(4)


class TrialOrder:
    """One experiment of every kind goes before a second of any, and the checks take turns."""

    def __init__(self) -> None:
        self._ranks: dict[str, Rank] = {}
        self._seen: Counter[tuple[str, str | int]] = Counter()
        self.before_repeats: Sequence[Future[None]] = ()
        """The checks that must end before the oracle is repeated."""

    def expect(self, agent: Agent, kind: str) -> None:
        """Give an experiment its place. Each check must name its own from one thread."""
        family = agent.name.partition(":")[0]
        self._seen[family, kind] += 1
        lap = self._seen[family, kind]
        self._seen[family, lap] += 1
        self._ranks[agent.name] = (_EXPERIMENT, lap, self._seen[family, lap])

    def rank(self, agent: Agent, options: TrialOptions) -> Rank:
        if isinstance(agent, Oracle | Nop):
            return (_REPEAT, options.number) if options.number else (_BASELINE,)
        # Any other is a control or a recording, for which a check waits before it plans more.
        return self._ranks.get(agent.name, (_CONTROL,))
