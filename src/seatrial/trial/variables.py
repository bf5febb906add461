"""Filling in a task's environment variables. The host's own are passed only with consent."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from seatrial.models.client import SHORTEST_KEY
from seatrial.settings import Settings
from seatrial.task import StepFolder, TaskFolder, task_holding
from seatrial.task.compose import LOG_VARIABLES, demands_of
from seatrial.task.folder import COMPOSE_FILE, EnvironmentDefinition
from seatrial.trial.faults import Fault
from seatrial.trial.masks import Masks, looks_like_a_credential

EVERY_VARIABLE = "*"

# Anything shorter, such as `1` or `test`, is in every log by chance.
_SHORTEST_CREDENTIAL, _SHORTEST_VALUE = 6, 8
_SET_BY_HARBOR = ("CONTEXT_DIR", "CPUS", "MAIN_IMAGE_NAME", "MEMORY", "PREBUILT_IMAGE_NAME")
_TEMPLATE = re.compile(r"\$\{(?P<name>[^}:]+)(:-(?P<default>.*))?\}")


@dataclass(frozen=True)
class HostVariables:
    allowed: Collection[str]
    model_key: str = Settings.key_variable
    """Like any credential, it must be allowed by name."""

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.allow_env, settings.key_variable)

    def fill(self, table: Mapping[str, str], notes: list[str]) -> dict[str, str]:
        return {key: self._value(value, notes) for key, value in table.items()}

    def withheld(self, task: TaskFolder) -> list[str]:
        """The variables that the task asks for, the host has, and the user has not allowed."""
        return sorted(n for n in asked_by(task) if n in os.environ and not self._is_given(n))

    def masks(self, asked: Collection[str], others: Iterable[str] = ()) -> Masks:
        """For what is given of ``asked``, and for keys that may turn up though none asked."""
        given = [name for name in asked if self._is_given(name)]
        values = {name: os.environ[name] for name in given if self._is_private(name)}
        for name in (self.model_key, *self.allowed, *others):
            if len(os.environ.get(name, "").strip()) >= SHORTEST_KEY and self._is_credential(name):
                values[name] = os.environ[name]
        return Masks(values, returnable=given)

    def for_compose(self, definition: EnvironmentDefinition, notes: list[str]) -> dict[str, str]:
        """The host's variables that a Compose file reads. One that is not set is left blank."""
        passed, file = {}, f"{definition.context.name}/{COMPOSE_FILE}"
        for name, is_optional in _read_by_compose(definition).items():
            if self._is_given(name):
                passed[name] = os.environ[name]
            elif name in os.environ and is_optional:
                notes.append(f"{file} was not given {name}. To use it, {_consent(name)}.")
            elif name in os.environ:
                raise _missing(file, name)
        return passed

    def _is_given(self, name: str) -> bool:
        if name not in os.environ:
            return False
        is_covered = EVERY_VARIABLE in self.allowed and not self._is_credential(name)
        return name in self.allowed or is_covered

    def _is_credential(self, name: str) -> bool:
        return name == self.model_key or looks_like_a_credential(name, os.environ[name])

    def _is_private(self, name: str) -> bool:
        shortest = _SHORTEST_CREDENTIAL if self._is_credential(name) else _SHORTEST_VALUE
        return len(os.environ[name].strip()) >= shortest

    def _value(self, text: str, notes: list[str]) -> str:
        template = _TEMPLATE.fullmatch(text)
        if not template:
            return text
        name, default = template["name"], template["default"]
        if self._is_given(name):
            return os.environ[name]
        if default is None:
            raise _missing("task.toml", name)
        if name in os.environ:
            advice = f"To use the host's value, {_consent(name)}."
            notes.append(f"{name} took the task's default. {advice}")
        return default


def definitions_of(task: TaskFolder) -> list[EnvironmentDefinition]:
    """The agent's container, then each separate verifier's."""
    separate = (stage.verifier_environment() for stage in task.stages)
    return [task.environment, *filter(None, separate)]


def asked_by(task: TaskFolder) -> set[str]:
    """The names of the host's variables that any part of a task reads, at any step."""
    whole = task.whole if isinstance(task, StepFolder) else task
    tables = [whole.config.solution.env, *(stage.config.verifier.env for stage in whole.stages)]
    return set().union(*map(_named_in, tables), *map(asked_for, definitions_of(whole)))


def asked_for(definition: EnvironmentDefinition) -> set[str]:
    """Those that one container is started with."""
    by_compose = _read_by_compose(definition) if definition.uses_compose else {}
    return {*_named_in(definition.config.env), *by_compose}


def _named_in(table: Mapping[str, str]) -> set[str]:
    return {found["name"] for value in table.values() if (found := _TEMPLATE.fullmatch(value))}


def _read_by_compose(definition: EnvironmentDefinition) -> dict[str, bool]:
    context, own = definition.context, {*_SET_BY_HARBOR, *LOG_VARIABLES, *definition.config.env}
    variables = demands_of(context, task_holding(context) or context).variables
    return {name: is_optional for name, is_optional in variables.items() if name not in own}


def _consent(name: str) -> str:
    return f"pass it on with --allow-env {name} (in Python, allow_env=[{name!r}])"


def _missing(file: str, name: str) -> Fault:
    state = "not allowed. If you trust the task," if name in os.environ else "not set. Set it, and"
    message = f"{file} asks for the host variable {name}, which is {state} {_consent(name)}."
    return Fault("HostVariableError", message)
