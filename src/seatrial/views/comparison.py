"""A control against a treatment."""

from collections.abc import Iterator
from dataclasses import asdict

from rich.text import Text

from seatrial._util.plain_text import first_few
from seatrial.analysis.comparison import Comparison, Effect, TaskPair
from seatrial.stats import Difference
from seatrial.views import figures
from seatrial.views.analysis import SECTION_ROWS, render_analysis, section_lines
from seatrial.views.json_data import Data, picked, without
from seatrial.views.phrases import count
from seatrial.views.terminal import line, warning_lines


def comparison_view(comparison: Comparison, *, in_reader: bool = False) -> str:
    return render_analysis(
        "comparison", pairs_text, verdict_text, in_reader=in_reader, comparison=comparison
    )


def comparison_data(comparison: Comparison) -> Data:
    return {
        **picked(comparison, "control", "treatment", "control_agents", "treatment_agents"),
        "verdict": comparison.verdict,
        "regressed": comparison.regressed,
        "reward": _effect_data(comparison.reward),
        "outcomes": [_effect_data(effect) for effect in comparison.outcomes],
        "flipped": [_pair_data(pair) for pair in comparison.flipped],
        **picked(comparison, "dropped", "lost", "warnings"),
    }


def _effect_data(effect: Effect) -> Data:
    return {
        **picked(effect, "measure", "control", "treatment"),
        **_difference_data(effect.difference),
        "tasks": [_pair_data(pair) for pair in effect.tasks],
        "left_out": list(effect.left_out),
        "n_unpaired": effect.n_unpaired,
    }


def _pair_data(pair: TaskPair) -> Data:
    return {
        **picked(pair, "task", "control", "treatment", "n_control", "n_treatment", "by_seed"),
        **_difference_data(pair.difference),
        "control_trial": str(pair.trials[0].path),
        "treatment_trial": str(pair.trials[1].path),
    }


def _difference_data(gap: Difference | None) -> Data:
    fields = asdict(gap or Difference(0))
    return {"difference": gap and gap.value, **without(fields, "value")}


def comparison_rows(comparison: Comparison) -> Iterator[Data]:
    for effect in (comparison.reward, *comparison.outcomes):
        yield from ({"measure": effect.measure, **_pair_data(pair)} for pair in effect.tasks)


def comparison_lines(comparison: Comparison) -> Iterator[Text]:
    yield line(verdict_text(comparison), style="bold")
    yield line(agents_text(comparison))
    for effect in (comparison.reward, *comparison.outcomes):
        yield from _effect_lines(effect)
    yield Text()
    rows = [
        f"{pair.task}: pass rate {pair.control:.2f} to {pair.treatment:.2f} "
        f"(n = {pair.n_control} and {pair.n_treatment})"
        for pair in sorted(comparison.flipped, key=lambda pair: pair.difference.value)
    ]
    yield from section_lines("Flipped", rows, 3 * SECTION_ROWS)
    yield from warning_lines(comparison.warnings)


def _effect_lines(effect: Effect) -> Iterator[Text]:
    gap = effect.difference
    change = f"{figures.figure(effect.control)} to {figures.figure(effect.treatment)}"
    yield line(f"\n{effect.measure}: {change if gap else 'no pairs'}", style="bold")
    if gap:
        yield line(f"Difference {figures.gap_text(gap)}; {figures.significance_text(gap)}.", 2)
    yield line(pairs_text(effect), 2, "dim")


def verdict_text(comparison: Comparison) -> str:
    text = f"{comparison.treatment} against {comparison.control}: {comparison.verdict}."
    return text + (f" Clearly fell: {first_few(comparison.dropped)}." if comparison.dropped else "")


def agents_text(comparison: Comparison) -> str:
    sides = (comparison.control_agents, comparison.treatment_agents)
    return "Control: {}. Treatment: {}.".format(*(first_few(side) or "no trials" for side in sides))


def pairs_text(effect: Effect) -> str:
    seeds = ", with tries paired by seed" if any(pair.by_seed for pair in effect.tasks) else ""
    left = f"{count(len(effect.left_out), 'task')} and {count(effect.n_unpaired, 'trial')}"
    return f"Over {count(len(effect.tasks), 'task')}{seeds}. Left out: {left}."
