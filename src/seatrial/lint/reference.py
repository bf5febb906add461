"""The rules' explanations, as Markdown. ``docs/rules.md`` is `reference`'s output."""

from seatrial.lint.catalogue import all_rules
from seatrial.lint.results import GROUPS
from seatrial.lint.rule import Rule

_PREFACE = """\
# Lint rules

`seatrial explain ALL` generates this page, and every example on it runs as a test. A bad example
replaces files of a small sound task, whose agent must write `total` to `/app/summary.json` from
`/app/orders.csv`. A good example then replaces files of the bad one.
"""


def explanation(rule: Rule) -> str:
    return f"### {rule.name}\n\n*{_traits(rule)}*\n\n{rule.explanation}\n"


def listing() -> str:
    rows = []
    for group in GROUPS:
        rows += ["", group, *(f"  {r.name:<33}{r.severity:<9}{r.summary}" for r in _in(group))]
    return "\n".join(rows[1:])


def reference() -> str:
    parts = [_PREFACE]
    for group in GROUPS:
        rows = (f"| [{r.name}](#{r.name}) | {r.severity} | {r.summary} |\n" for r in _in(group))
        parts.append(f"## {group}\n\n| Rule | Severity | Finds |\n|---|---|---|\n{''.join(rows)}")
    parts.append("## Each rule\n")
    return "\n".join([*parts, *(explanation(rule) for group in GROUPS for rule in _in(group))])


def _in(group: str) -> list[Rule]:
    return [rule for _, rule in sorted(all_rules().items()) if rule.group == group]


def _traits(rule: Rule) -> str:
    traits: list[str] = [rule.group, rule.severity]
    if rule.fixable:
        traits.append("fixable")
    if not rule.by_default:
        traits.append("off by default")
    return ", ".join(traits)
