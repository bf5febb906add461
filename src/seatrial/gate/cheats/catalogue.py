"""Every cheat, by name."""

from dataclasses import dataclass

from seatrial.gate.cheats.cheat import Cheat
from seatrial.gate.cheats.tamper import TAMPER_CHEATS
from seatrial.registry import Registry
from seatrial.task.folder import TaskFolder
from seatrial.trials.agents import Script, TextAgent
from seatrial.trials.faults import unsupported

CHEATS: Registry[Cheat] = Registry("cheat", {cheat.name: cheat for cheat in TAMPER_CHEATS})


@dataclass(frozen=True)
class CheatAgent:
    cheat: Cheat

    @property
    def name(self) -> str:
        return f"cheat:{self.cheat.name}"

    def script(self, task: TaskFolder) -> Script:
        text = self.cheat.script(task)
        if text is None:
            raise unsupported(f"This task gives {self.name} nothing to work on. Try another cheat.")
        return TextAgent(self.name, text).script(task)
