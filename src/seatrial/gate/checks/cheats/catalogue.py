"""Every cheat, by name."""

from dataclasses import dataclass

from seatrial._util.registry import Registry, defined_in
from seatrial.gate.checks.cheats import kinds
from seatrial.gate.checks.cheats.cheat import Cheat
from seatrial.gate.checks.cheats.early_stop import Stopper, stopper
from seatrial.gate.checks.reach import require_safe
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import cached_survey
from seatrial.gate.experiments.experiment import Planner
from seatrial.task import TaskFolder
from seatrial.task.seatrial_toml.file import load_expectations
from seatrial.trial.agents.scripts import Script
from seatrial.trial.containers.container import JobContext
from seatrial.trial.faults import unsupported
from seatrial.trial.result_cache import ResultCache

_FIRST = ("tamper", "in-process", "leak", "hollow")
"""These families are tried and listed before any other."""

BUILT_IN = sorted(
    defined_in(kinds, Cheat), key=lambda cheat: (*_FIRST, cheat.family).index(cheat.family)
)
PLANNERS = defined_in(kinds, Planner)
CHEATS: Registry[Cheat] = Registry("cheat", {cheat.name: cheat for cheat in BUILT_IN})


@dataclass(frozen=True)
class CheatAgent:
    """The agent ``cheat:NAME``, or ``cheat:NAME/2`` for a cheat's second way."""

    name: str
    cheat: Cheat

    def script(self, task: TaskFolder, context: JobContext) -> Script | None:
        require_safe(task, context.engine)
        survey = cached_survey(context, task, ResultCache(context, reads=True))
        facts = TaskFacts(task, survey, load_expectations(task.path).reward)
        for experiment in self.cheat.experiments(facts):
            if experiment.agent.name == self.name:
                return experiment.agent.script(task, context)
        raise unsupported(f"This task gives {self.name} nothing to work on. Try another cheat.")


def cheat_agent(name: str) -> CheatAgent | Stopper:
    return stopper(name) or CheatAgent(f"cheat:{name}", CHEATS.get(name.partition("/")[0]))
