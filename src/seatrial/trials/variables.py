"""Filling in a task's environment variables. The host's own are passed only with consent."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

from seatrial.settings import Settings
from seatrial.task.compose import LOG_VARIABLES, demands_of
from seatrial.task.folder import COMPOSE_FILE, EnvironmentDefinition, TaskFolder
from seatrial.task.loading import task_holding
from seatrial.trials.faults import Fault

EVERY_VARIABLE = "*"

_SET_BY_HARBOR = ("CONTEXT_DIR", "CPUS", "MAIN_IMAGE_NAME", "MEMORY", "PREBUILT_IMAGE_NAME")
_TEMPLATE = re.compile(r"\$\{(?P<name>[^}:]+)(:-(?P<default>.*))?\}")


@dataclass(frozen=True)
class HostVariables:
    allowed: Collection[str]
    model_key: str = Settings.key_variable
    """It must be allowed by name: consent to every variable does not cover it."""

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.allow_env, settings.key_variable)

    def fill(self, table: Mapping[str, str], notes: list[str]) -> dict[str, str]:
        return {key: self._value(value, notes) for key, value in table.items()}

    def withheld(self, task: TaskFolder) -> list[str]:
        """The variables that the task asks for, the host has, and the user has not allowed."""
        definitions = definitions_of(task)
        tables = [task.config.solution.env, *(stage.config.verifier.env for stage in task.stages)]
        tables += [definition.config.env for definition in definitions]
        templates = (_TEMPLATE.fullmatch(value) for table in tables for value in table.values())
        names = {template["name"] for template in templates if template}
        for definition in filter(lambda definition: definition.uses_compose, definitions):
            names |= _read_by_compose(definition).keys()
        return sorted(name for name in names if name in os.environ and not self._allows(name))

    def for_compose(self, definition: EnvironmentDefinition, notes: list[str]) -> dict[str, str]:
        """The host's variables that a Compose file reads. One that is not set is left blank."""
        passed, file = {}, f"{definition.context.name}/{COMPOSE_FILE}"
        for name, is_optional in _read_by_compose(definition).items():
            if name in os.environ and self._allows(name):
                passed[name] = os.environ[name]
            elif name in os.environ and is_optional:
                notes.append(f"{file} was not given {name}. To use it, {_consent(name)}.")
            elif name in os.environ:
                raise _missing(file, name)
        return passed

    def _allows(self, name: str) -> bool:
        return name in self.allowed or (EVERY_VARIABLE in self.allowed and name != self.model_key)

    def _value(self, text: str, notes: list[str]) -> str:
        template = _TEMPLATE.fullmatch(text)
        if not template:
            return text
        name, default = template["name"], template["default"]
        if name in os.environ and self._allows(name):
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
