"""A task as it goes to a worker."""

import os
from dataclasses import dataclass, replace

from seatrial._util.hashes import hash_text, hash_tree
from seatrial.cluster.folders import SentFolder
from seatrial.cluster.worker import WorkerContext
from seatrial.settings import Settings
from seatrial.task import TaskFolder
from seatrial.trial.faults import Fault
from seatrial.trial.variables import HostVariables


@dataclass(frozen=True)
class TaskArchive:
    task: TaskFolder
    folder: SentFolder
    image: str
    """The same for tasks whose agents' containers are built from the same files."""
    variables: frozenset[str]
    """The names of the host variables that the client would give it. No value travels."""

    @classmethod
    def of(cls, task: TaskFolder, settings: Settings) -> "TaskArchive":
        context = task.environment.context
        source = (task.environment.image, hash_tree(context) if context.is_dir() else None)
        image = hash_text(ascii(source))[:32]
        asked = frozenset(HostVariables(()).withheld(task))
        withheld = HostVariables.of(settings).withheld(task)
        return cls(task, SentFolder.of(task.path), image, asked.difference(withheld))

    def unpack(self, worker: WorkerContext) -> TaskFolder:
        """The worker's copy. A default must not stand in, unsaid, for a value that was meant."""
        if missing := sorted(self.variables - os.environ.keys()):
            raise Fault(
                "HostVariableError",
                f"task.toml asks for the host variable {missing[0]}, which is not set on the "
                f"worker {worker.name}. Values are never sent, so set it where the workers start.",
            )
        return replace(self.task, path=worker.path(self.folder))
