"""What a rule is. Another package adds one through the entry point group ``seatrial.rules``."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from seatrial._util.errors import unknown_choice
from seatrial.lint.facts.sources import Place
from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import GROUPS, Fix, Group, Severity
from seatrial.task.problems import Problem


class Hit(NamedTuple):
    """One thing that a rule found. Hits with the same file and subject are reported once."""

    place: Place
    subject: str
    message: str
    advice: str
    severity: Severity | None = None
    """In place of the rule's own."""
    fix: Fix | None = None


def problem_hit(problem: Problem) -> Hit:
    """A problem that loading a task finds. Its message includes the next step."""
    return Hit(Place(problem.file, problem.line), "", problem.message, "")


Check = Callable[[Stage], Iterable[Hit]]


@dataclass(frozen=True)
class Rule:
    name: str
    group: Group
    severity: Severity
    check: Check
    explanation: str
    """Markdown: a summary line, the reason, and a bad and a good example."""
    by_default: bool = True
    fixable: bool = False
    merges: bool = False
    """Whether a task's findings of one severity are said as one."""

    @property
    def summary(self) -> str:
        return self.explanation.partition("\n")[0]


def rule(
    group: Group,
    severity: Severity,
    *,
    by_default: bool = True,
    fixable: bool = False,
    merges: bool = False,
) -> Callable[[Check], Rule]:
    """Make a rule that has its function's name, and its docstring as the explanation."""
    if group not in GROUPS:
        raise unknown_choice("group", group, GROUPS)

    def make(check: Check) -> Rule:
        name, explanation = check.__name__.replace("_", "-"), inspect.getdoc(check) or ""
        return Rule(name, group, severity, check, explanation, by_default, fixable, merges)

    return make
