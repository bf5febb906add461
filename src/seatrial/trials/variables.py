"""Filling in a task's environment variables. The host's own are passed only with consent."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

from seatrial.settings import Settings
from seatrial.task.folder import TaskFolder
from seatrial.trials.faults import Fault

EVERY_VARIABLE = "*"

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
        config = task.config
        tables = [config.environment.env, config.solution.env, config.verifier.env]
        tables += [config.verifier.environment.env] if config.verifier.environment else []
        templates = (_TEMPLATE.fullmatch(value) for table in tables for value in table.values())
        names = {template["name"] for template in templates if template}
        return sorted(name for name in names if name in os.environ and not self._allows(name))

    def _allows(self, name: str) -> bool:
        return name in self.allowed or (EVERY_VARIABLE in self.allowed and name != self.model_key)

    def _value(self, text: str, notes: list[str]) -> str:
        template = _TEMPLATE.fullmatch(text)
        if not template:
            return text
        name, default = template["name"], template["default"]
        if name in os.environ and self._allows(name):
            return os.environ[name]
        consent = f"pass it on with --allow-env {name} (in Python, allow_env=[{name!r}])"
        if default is None:
            state = (
                "not allowed. If you trust the task,"
                if name in os.environ
                else "not set. Set it, and"
            )
            message = f"task.toml asks for the host variable {name}, which is {state} {consent}."
            raise Fault("HostVariableError", message)
        if name in os.environ:
            notes.append(f"{name} took the task's default. To use the host's value, {consent}.")
        return default
