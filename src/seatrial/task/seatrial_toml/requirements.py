"""``[require]``: what a benchmark demands of every task below its ``seatrial.toml``."""

# ruff: noqa: RUF012 - pydantic copies each default

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from seatrial.task.config import NetworkMode
from seatrial.task.table_fields import Reason, StrictTable


def _require_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression ({error})") from None
    return pattern


def _require_choices(fields: dict[str, Any]) -> dict[str, Any]:
    for name, allowed in fields.items():
        if allowed is not True and not (isinstance(allowed, list) and allowed):
            raise ValueError(f"give {name} as true, or as a list of the values allowed")
    return fields


_Pattern = Annotated[str, AfterValidator(_require_pattern)]
_Most = Annotated[float | None, Field(ge=0, strict=True)]


class Limits(StrictTable):
    """The most that a task may ask for."""

    agent_timeout_sec: _Most = None
    verifier_timeout_sec: _Most = None
    build_timeout_sec: _Most = None
    cpus: _Most = None
    memory_mb: _Most = None
    storage_mb: _Most = None
    gpus: _Most = None


class CaseCounts(StrictTable):
    must_pass: int = Field(default=0, ge=0, strict=True)
    must_fail: int = Field(default=0, ge=0, strict=True)


class TextRule(StrictTable):
    files: list[str] = Field(min_length=1)
    has: _Pattern | None = None
    lacks: _Pattern | None = None
    reason: Reason

    @model_validator(mode="after")
    def _has_one_pattern(self) -> Self:
        if (self.has is None) == (self.lacks is None):
            raise ValueError("give either has or lacks")
        return self


class Requirements(StrictTable):
    name: _Pattern | None = None
    """What the task's folder must be called."""
    metadata: Annotated[dict[str, Any], AfterValidator(_require_choices)] = {}
    limits: Limits = Field(default_factory=Limits)
    gpu_types: list[str] | None = None
    canary: str = ""
    images: list[str] | None = None
    network: list[NetworkMode] | None = Field(default=None, min_length=1)
    separate_verifier: bool = Field(default=False, strict=True)
    files: list[str] = []
    cases: CaseCounts = Field(default_factory=CaseCounts)
    rules: list[str] = []
    """Lint rules that a task cannot switch off."""
    text: list[TextRule] = []
