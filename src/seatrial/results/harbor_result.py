"""A trial from the fields of Harbor's ``result.json``, old or new, or of its ``config.json``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from seatrial.results import fields
from seatrial.results.records import Circumstances, Span, Trial, TrialError
from seatrial.results.steps import blank_step, leading_error
from seatrial.results.usage import Usage

PHASES = ("environment_setup", "agent_setup", "agent_execution", "verifier")

USAGE_KEYS = ("n_input_tokens", "n_cache_tokens", "n_output_tokens", "cost_usd")
"""Harbor's names for the fields of `Usage`, in their order."""


def from_result(path: Path, result: dict[str, Any]) -> Trial:
    """Raises if the task, the agent or the rewards are unusable. Anything else may be missing."""
    agent, config = result["agent_info"], fields.table(result.get("config"))
    arguments = fields.table(fields.table(config.get("agent")).get("kwargs"))
    task, checksum = result["task_name"], fields.text(result.get("task_checksum"))
    if not isinstance(task, str):
        raise TypeError(f"its task_name is {task!r:.50}, and not text")
    trial = Trial(
        path=path,
        task=task,
        task_path=Path(fields.text(fields.table(result.get("task_id")).get("path")) or task),
        agent=str(agent["name"]),
        model=fields.text(fields.table(agent.get("model_info")).get("name")) or None,
        dataset=fields.text(result.get("source")) or None,
        seed=fields.integer(arguments.get("seed")),
        circumstances=Circumstances(checksum, checksum, _limits(config)),
        regraded_from=_source(fields.table(config.get("source_trial"))),
    )
    trial = _with_outcome(trial, result)
    parts = [fields.table(part) for part in fields.items(result.get("step_results"))]
    steps = tuple(_with_outcome(blank_step(trial, _step_name(part)), part) for part in parts)
    of_steps = Usage.combined((step.usage for step in steps), sum)
    errors = filter(None, (trial.error, leading_error(steps)))
    return replace(
        trial,
        steps=steps,
        error=max(errors, key=lambda error: error.voids_reward, default=None),
        usage=trial.usage if result.get("agent_result") else of_steps,
    )


def from_config(path: Path, config: dict[str, Any]) -> Trial:
    """The little that is known of a trial with no result."""
    task, agent = fields.table(config.get("task")), fields.table(config.get("agent"))
    task_path = Path(fields.text(task.get("path")) or path.name.rpartition("__")[0] or path.name)
    model = fields.text(agent.get("model_name"))
    return Trial(
        path=path,
        task=fields.text(task.get("name")) or task_path.name,
        task_path=task_path,
        agent=fields.text(agent.get("name")),
        model=model.split("/", 1)[-1] or None,  # A result gives it without its provider.
        dataset=fields.text(task.get("source")) or None,
    )


def span_of(times: Any) -> Span | None:
    start, end = (fields.moment(fields.table(times).get(k)) for k in ("started_at", "finished_at"))
    return Span(start, end) if start and end else None


def _with_outcome(trial: Trial, result: dict[str, Any]) -> Trial:
    """What a trial's result and a step's have in common."""
    spans = {"trial": span_of(result), **{name: span_of(result.get(name)) for name in PHASES}}
    used = fields.table(result.get("agent_result"))
    return replace(
        trial,
        rewards=_rewards(result),
        error=_error(result),
        timings={name: span for name, span in spans.items() if span},
        usage=Usage(*(fields.number(used.get(key)) for key in USAGE_KEYS)),
    )


def _source(source: dict[str, Any]) -> Path | None:
    """A trial on Harbor's hub has an ID and no path."""
    place = fields.text(source.get("path") or source.get("trial_id"))
    return Path(place) if place and source.get("action") == "regrade" else None


def _step_name(result: dict[str, Any]) -> str:
    name = fields.text(result.get("step_name"))
    if name in ("", ".", "..") or any(sign in name for sign in "/\\\0"):
        raise ValueError(f"the step's name {name!r:.100} is not a folder's")
    return name


def _rewards(result: dict[str, Any]) -> dict[str, float]:
    written = (result.get("verifier_result") or {}).get("rewards") or {}
    for key, value in written.items():
        if fields.number(value) is None and not isinstance(value, bool):
            raise ValueError(f"the reward {key!r} is {value!r:.50}, which no mean can use")
    return {key: float(value) for key, value in written.items()}


def _error(result: dict[str, Any]) -> TrialError | None:
    if not (info := result.get("exception_info")):
        return None
    return TrialError(
        str(info["exception_type"]),
        fields.text(info.get("exception_message")),
        fields.table(info.get("policy_override")).get("has_valid_reward"),
    )


def _limits(config: dict[str, Any]) -> dict[str, str | float]:
    """What the job set on top of the task's own resources and timeouts."""
    limits = {k: v for k, v in config.items() if k.endswith("_multiplier") and v not in (None, 1)}
    for part in ("agent", "environment", "verifier"):
        for key, value in fields.table(config.get(part)).items():
            is_a_limit = key.startswith(("override_", "max_timeout")) or key == "type"
            if is_a_limit and value is not None:
                limits[f"{part}.{key}"] = value
    return limits
