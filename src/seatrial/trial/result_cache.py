"""Finding an earlier trial of exactly the same thing."""

import pickle
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from seatrial import __version__
from seatrial._util.errors import SeatrialError
from seatrial._util.files import write_atomic
from seatrial._util.hashes import hash_entries, hash_text
from seatrial._util.tree import Entry, read_tree
from seatrial.cache.kept_work import CHECKS_FOLDER
from seatrial.cache.usage import mark_used, seal_of
from seatrial.results import Trial
from seatrial.results.diagnosis import diagnose
from seatrial.results.trial_folder import read_trial
from seatrial.settings import Settings
from seatrial.task import StepFolder, TaskFolder
from seatrial.task.folder import EnvironmentDefinition
from seatrial.trial.agents.scripts import Agent, AtStep, Oracle, Script
from seatrial.trial.containers.container import JobContext
from seatrial.trial.faults import MACHINE_FAULTS
from seatrial.trial.options import TrialOptions

FOLDER = CHECKS_FOLDER
"""In the cache. It also holds the jobs of checks."""


def entry_folder(settings: Settings) -> Path:
    """Where small entries are kept, each under a hash."""
    return settings.cache_dir / FOLDER / "by-content"


class ResultCache:
    """Results by content. A damaged entry is simply a miss."""

    def __init__(self, context: JobContext, *, reads: bool) -> None:
        self._context, self._reads = context, reads
        self._folder = entry_folder(context.settings)
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._verifier_keys: dict[tuple[Path, str], str] = {}

    def agent_key(self, task: TaskFolder, script: Script | None) -> str:
        """A hash of all that decides what a script leaves behind. The instruction is not in it."""
        scripts = [s for s in (script and script.first, script) if s]
        return _hash(
            __version__,
            self._context.engine.name,
            self._context.settings.network,
            task.config.model_dump_json(exclude={"metadata", "task"}),
            self._environment_key(task.environment),
            [(_tree_key(s.files), self._context.variables.fill(s.env, [])) for s in scripts],
            self._history_key(task) if isinstance(task, StepFolder) else None,
        )

    def trial_key(self, task: TaskFolder, agent: Agent, options: TrialOptions) -> str:
        actor = agent.agent if isinstance(agent, AtStep) else agent
        turns = [
            (self.agent_key(stage, actor.script(stage, self._context)), self._verifier_key(stage))
            for stage in ([task.at(agent.step)] if isinstance(agent, AtStep) else task.stages)
        ]
        return _hash(turns, agent.name, (options.number, options.keep, options.busy_loops))

    def find_trial(self, key: str, task: TaskFolder) -> Trial | None:
        with suppress(SeatrialError, OSError):
            match self.find(key):
                case (Path() as path, seal):
                    mark_used(self._context.settings.cache_dir, path.parent)
                    if seal_of(path) == seal:
                        return _found_for(task, read_trial(path))
        return None

    def keep_trial(self, key: str, trial: Trial) -> None:
        # A failure is kept like a pass. Otherwise a flaky trial would be rerun until it passed.
        symptom = diagnose(trial.agent_output + trial.verifier_output)
        if trial.error and trial.error.kind in MACHINE_FAULTS:
            return
        if not (symptom and symptom.is_about_the_machine):
            self.keep(key, (trial.path, seal_of(trial.path)))

    def find(self, key: str) -> Any:
        mark_used(self._context.settings.cache_dir, self._folder / key)
        with suppress(Exception):  # Unpickling damaged data can raise anything.
            return pickle.loads((self._folder / key).read_bytes()) if self._reads else None
        return None

    def keep(self, key: str, value: object) -> None:
        with suppress(OSError):  # The result is good, even where it cannot be kept.
            write_atomic(self._folder / key, pickle.dumps(value))

    def _verifier_key(self, task: TaskFolder) -> str:
        which = (task.path, task.step.name if isinstance(task, StepFolder) else "")
        if which not in self._verifier_keys:
            separate = task.verifier_environment()
            self._verifier_keys[which] = _hash(
                _tree_key(task.upload("tests")),
                separate and self._environment_key(separate),
                self._context.variables.fill(task.config.verifier.env, []),
            )
        return self._verifier_keys[which]

    def _history_key(self, task: StepFolder) -> object:
        """All that happens in the container before this step's agent starts."""
        own = (task.step.model_dump_json(), _tree_key(task.upload("workdir")))
        if not task.earlier:
            return own
        last = task.earlier[-1]
        solved = self.agent_key(
            last, Oracle().script(last, self._context) if last.has_solution else None
        )
        return own, solved, None if last.verifier_environment() else self._verifier_key(last)

    def _environment_key(self, definition: EnvironmentDefinition) -> object:
        uploaded = _tree_key(read_tree(definition.context)) if definition.uploads_context else None
        env = self._context.variables.fill(definition.config.env, [])
        built = self._context.images.get(definition)
        # The whole image, since the local engine's ID stands for its files, without ENV or USER.
        image = replace(built.image, notes=(), approximations=())
        return image, _tree_key(built.files), uploaded, env


def _found_for(task: TaskFolder, trial: Trial) -> Trial:
    """Another task of the same content may have made it."""
    steps = tuple(_found_for(task, step) for step in trial.steps)
    return replace(trial, task=task.name, task_path=task.origin, steps=steps, cached=True)


def _hash(*parts: object) -> str:
    return hash_text(ascii(parts))[:32]


def _tree_key(entries: Sequence[Entry]) -> str:
    return hash_entries(entry for entry in entries if "__pycache__" not in entry.path)
