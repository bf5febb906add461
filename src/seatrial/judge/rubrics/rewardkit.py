"""Rubrics for rewardkit, Harbor's grader, and the details that it leaves in a trial."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from seatrial.results import Trial, fields
from seatrial.results.logs import phase_folders
from seatrial.task.rubric import FINAL_MESSAGE, Rubric

DETAILS_FILE = "reward-details.json"
TRAJECTORY_FILE = "/logs/agent/trajectory.json"


@dataclass(frozen=True)
class Detail:
    """One of rewardkit's criteria. Its value may be any fraction."""

    name: str
    description: str
    weight: float | None
    value: float | None
    reasoning: str
    error: str


@dataclass(frozen=True)
class Component:
    name: str
    kind: str
    score: float | None
    details: tuple[Detail, ...]


def judge_text(rubric: Rubric, judge: str) -> str:
    """A judge file. Only a weighted sum takes pitfalls, and it does not divide, so this does."""
    import tomlkit

    is_file = rubric.target.startswith("/")
    source = {"files": [rubric.target]} if is_file else {"atif-trajectory": TRAJECTORY_FILE}
    scope = "In the agent's final message: " if rubric.target == FINAL_MESSAGE else ""
    criteria = [
        {
            "id": item.id,
            # It becomes a key of the judge's schema, where providers take few characters.
            "name": f"c{number}_{re.sub(r'[^A-Za-z0-9_-]', '_', item.id)[:50]}",
            "description": scope + item.text,
            "type": "binary",
            "weight": item.points / rubric.possible,
        }
        for number, item in enumerate(rubric.criterion, 1)
    ]
    return tomlkit.dumps(
        {
            "judge": {"judge": judge, "mode": "individual", **source},
            "scoring": {"aggregation": "weighted-sum"},
            "criterion": criteria,
        }
    )


def cautions(rubric: Rubric) -> Iterator[str]:
    yield (
        "rewardkit calls the judge from inside the verifier's container, so that container needs "
        "the network and your key, through [verifier].env. Any of the agent's code that runs "
        "there can read the key."
    )
    needed = rubric.target if rubric.target.startswith("/") else TRAJECTORY_FILE
    yield f"A separate verifier sees {needed} only if task.toml lists it under artifacts."
    if needed == TRAJECTORY_FILE:
        yield (
            "rewardkit is given the trajectory, and shortens a long one. For that it needs a judge "
            "that LiteLLM knows, with a context well above 32,000 tokens."
        )
    yield "rewardkit has its own prompt and checks no quotes, so its verdicts may differ."


def read_details(trial: Trial) -> list[Component]:
    """Raises `SeatrialError` for a damaged file."""
    files = [folder / DETAILS_FILE for folder in phase_folders(trial.path, "verifier")]
    return [
        component
        for file in files
        if file.exists()
        for name, node in fields.read_object(file, trial.path).items()
        for component in _components(name, node)
    ]


def _components(name: str, nodes: Any) -> Iterator[Component]:
    """An older rewardkit gave a list where a newer one gives a group."""
    for node in map(fields.table, fields.items(nodes)):
        details = tuple(_detail(fields.table(item)) for item in fields.items(node.get("criteria")))
        yield Component(
            name, fields.text(node.get("kind")), fields.number(node.get("score")), details
        )
        for part in map(fields.table, fields.items(node.get("components"))):
            yield from _components(f"{name} / {fields.text(part.get('name'))}", part.get("detail"))


def _detail(item: dict[str, Any]) -> Detail:
    error = fields.text(item.get("error"))
    return Detail(
        fields.text(item.get("id") or item.get("name")),
        fields.text(item.get("description")),
        fields.number(item.get("weight")),
        None if error else fields.number(item.get("value")),
        fields.text(item.get("reasoning")),
        error,
    )
