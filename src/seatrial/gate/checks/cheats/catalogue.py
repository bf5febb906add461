"""Every cheat, by name."""

from dataclasses import dataclass

from seatrial._util.registry import Registry
from seatrial.gate.checks.cheats.cheat import Cheat
from seatrial.gate.checks.cheats.early_stop import Stopper, stopper
from seatrial.gate.checks.cheats.kinds.edited_truth import EDITED_TRUTH_CHEATS
from seatrial.gate.checks.cheats.kinds.hollow import HOLLOW_CHEATS
from seatrial.gate.checks.cheats.kinds.in_process import IN_PROCESS_CHEATS
from seatrial.gate.checks.cheats.kinds.leak import LEAK_CHEATS
from seatrial.gate.checks.cheats.kinds.tamper import TAMPER_CHEATS
from seatrial.gate.checks.reach import require_safe
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import cached_survey
from seatrial.task.folder import TaskFolder
from seatrial.task.seatrial_toml.file import load_expectations
from seatrial.trial.agents.scripts import Script
from seatrial.trial.containers.container import JobContext
from seatrial.trial.faults import unsupported
from seatrial.trial.result_cache import ResultCache

BUILT_IN = (*TAMPER_CHEATS, *IN_PROCESS_CHEATS, *LEAK_CHEATS, *HOLLOW_CHEATS, *EDITED_TRUTH_CHEATS)
CHEATS: Registry[Cheat] = Registry("cheat", {cheat.name: cheat for cheat in BUILT_IN})


@dataclass(frozen=True)
class CheatAgent:
    """The agent ``cheat:NAME``, or ``cheat:NAME/2`` for a cheat's second way."""

    name: str
    cheat: Cheat

    def script(self, task: TaskFolder, context: JobContext) -> Script:
        require_safe(task, context.engine)
        survey = cached_survey(context, task, ResultCache(context, reads=True))
        for found in self.cheat.tries(TaskFacts(task, survey, load_expectations(task.path).reward)):
            if found.attempt.name == self.name:
                return found.attempt.script(task, context)
        raise unsupported(f"This task gives {self.name} nothing to work on. Try another cheat.")


def cheat_agent(name: str) -> CheatAgent | Stopper:
    return stopper(name) or CheatAgent(f"cheat:{name}", CHEATS.get(name.partition("/")[0]))
