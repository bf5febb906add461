"""A review: its flags, its groups of failures and its reading queue."""

from collections.abc import Iterator
from dataclasses import asdict

from rich.text import Text

from seatrial._util.files import short_path
from seatrial.analysis.review.flag import MEANINGS, Flag
from seatrial.analysis.review.run import Review, TrialReview
from seatrial.results import bucket
from seatrial.views.analysis import gap_lines, render_analysis, section_lines
from seatrial.views.json_data import Data, picked, without
from seatrial.views.phrases import count, reward_text
from seatrial.views.terminal import line
from seatrial.views.trial import trial_identity


def review_view(review: Review, *, in_reader: bool = False) -> str:
    return render_analysis(
        "review",
        unchecked_text,
        in_reader=in_reader,
        review=review,
        flags=_flags_by_kind(review),
        failures=bucket(review.failures, lambda group: group.task),
    )


def review_data(review: Review) -> Data:
    return {
        "trials": [_reviewed_data(item) for item in review.trials],
        "failures": [
            {
                "task": group.task,
                **asdict(group.failure),
                "trials": [trial.name for trial in group.trials],
                "n_tries": group.n_tries,
            }
            for group in review.failures
        ],
        "suspects": [asdict(suspect) for suspect in review.suspects],
        "queue": [item.trial.name for item in review.queue],
        **picked(review, "seed", "unfinished", "problems"),
    }


def _reviewed_data(item: TrialReview) -> Data:
    return {
        **trial_identity(item.trial),
        "path": str(item.trial.path),
        "passed": item.passed,
        "n_steps": item.n_steps,
        "flags": [asdict(flag) for flag in item.flags],
        "error": item.error,
        "warnings": list(item.warnings),
        "labels": [without(asdict(label), "trial") for label in item.labels],
    }


def review_rows(review: Review) -> Iterator[Data]:
    queue = {item.trial.path: place for place, item in enumerate(review.queue, 1)}
    for item in review.trials:
        yield {
            **trial_identity(item.trial),
            "passed": item.passed,
            "n_steps": item.n_steps,
            "flags": " ".join(flag.kind for flag in item.flags),
            "quotes": "\n".join(flag.quote for flag in item.flags),
            "failures": "\n".join(map(str, item.failures)),
            "error": item.error,
            "queue": queue.get(item.trial.path),
            "verdicts": " ".join(label.verdict for label in item.labels),
            "labelled_by": "\n".join(f"{label.by} ({label.by_kind})" for label in item.labels),
            "notes": "\n".join(label.note for label in item.labels),
        }


def review_lines(review: Review) -> Iterator[Text]:
    for kind, flags in _flags_by_kind(review).items():
        rows = [
            f"{item.trial.name}{f', step {flag.step}' if flag.step else ''}: {_flat(flag.quote)}"
            for flag, item in flags
        ]
        yield from section_lines(f"{kind}. {MEANINGS[kind]}", rows)
    yield from section_lines("Suspect the task", [f"{s.task}: {s.reason}" for s in review.suspects])
    commonest = sorted(review.failures, key=lambda group: -len(group.trials))
    rows = [f"{len(g.trials)} of {g.n_tries} tries of {g.task}: {g.failure}" for g in commonest]
    yield from section_lines("Failures, by test and line", rows)
    doubts = [(item.trial.name, text) for item in review.trials for text in item.warnings]
    yield from section_lines("Untidy trajectories", [f"{name}: {text}" for name, text in doubts])
    queue = [_queue_row(item) for item in review.queue]
    yield from section_lines(f"To read (seed {review.seed})", queue, len(queue))
    flagged = sum(bool(item.flags) for item in review.trials)
    yield line(f"Trials with a flag: {flagged} of {len(review.trials)}.", style="bold")
    if blind := sum(item.n_steps is None for item in review.trials):
        yield line(unchecked_text(blind))
    unread = [f"{item.trial.name}: {item.error}" for item in review.trials if item.error]
    yield from gap_lines(review.unfinished, [*unread, *review.problems])


def _flags_by_kind(review: Review) -> dict[str, list[tuple[Flag, TrialReview]]]:
    found = bucket(((f, item) for item in review.trials for f in item.flags), lambda r: r[0].kind)
    return {kind: found[kind] for kind in MEANINGS if kind in found}


def _queue_row(item: TrialReview) -> str:
    marks = [*(flag.kind for flag in item.flags), *(f"[{x.verdict}]" for x in item.labels)]
    return "  ".join([short_path(item.trial.path), reward_text(item.trial), *marks])


def _flat(quote: str) -> str:
    return " ".join(quote.split())[:160]


def unchecked_text(number: int) -> str:
    return f"{count(number, 'trial')} had no trajectory, so what the agent did went unchecked."
