"""Every rule, and choosing among them."""

from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path

from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial._util.registry import Registry
from seatrial.lint.results import GROUPS
from seatrial.lint.rule import Rule
from seatrial.task.seatrial_toml.tables import Selection

_PACKAGE = "seatrial.lint.rules"
_EVERY_RULE = "ALL"


@cache
def all_rules() -> dict[str, Rule]:
    """Those in any file of ``rules/``, and then those of other packages."""
    folders = import_module(_PACKAGE).__path__
    files = sorted(file for folder in folders for file in Path(folder).glob("[a-z]*.py"))
    modules = (import_module(f"{_PACKAGE}.{file.stem}") for file in files)
    members = (value for module in modules for value in vars(module).values())
    registry = Registry("rule", {rule.name: rule for rule in members if isinstance(rule, Rule)})
    return {name: registry.get(name) for name in registry.names()}


def find_rules(name: str) -> list[Rule]:
    """A rule by its name or by the ID of one of its findings, or the rules of a group."""
    name = name.partition(":")[0]
    if rules := [rule for rule in all_rules().values() if name in (rule.name, rule.group)]:
        return rules
    raise _unknown(name)


def chosen_rules(selections: Iterable[Selection]) -> list[Rule]:
    """The default rules, changed by each selection in turn."""
    chosen = {name for name, rule in all_rules().items() if rule.by_default}
    for selection in selections:
        chosen = _named(selection.select) if selection.select else chosen
        chosen = (chosen | _named(selection.extend_select)) - _named(selection.ignore)
    return [rule for name, rule in all_rules().items() if name in chosen]


def _named(names: Sequence[str]) -> set[str]:
    """The rules that these names of rules and groups stand for."""
    if unknown := [name for name in names if name not in (_EVERY_RULE, *GROUPS, *all_rules())]:
        raise _unknown(unknown[0])
    return {
        name
        for name, rule in all_rules().items()
        if name in names or _EVERY_RULE in names or (rule.group in names and rule.by_default)
    }


def _unknown(name: str) -> SeatrialError:
    hint = "`seatrial explain` lists them."
    return unknown_choice("rule", name, [*all_rules(), *GROUPS], instead_of_listing=hint)
