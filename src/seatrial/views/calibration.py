"""How far a judge agrees with reference labels."""

from collections.abc import Iterator
from dataclasses import asdict

from markupsafe import Markup
from rich.text import Text

from seatrial.judge.calibration.run import Agreement, Calibration
from seatrial.stats.agreement import Figure
from seatrial.views.figures import figure
from seatrial.views.jinja import render
from seatrial.views.json_data import Data, picked
from seatrial.views.phrases import VERDICT_WORDS
from seatrial.views.terminal import flat, line, warning_lines

_SHOWN = 12
AGREEMENT_COLUMNS = {
    "tpr": "True-positive rate",
    "fpr": "False-positive rate",
    "accuracy": "Accuracy",
    "kappa": "Kappa",
    "pass_rate": "Pass rate, as judged",
    "corrected_pass_rate": "Pass rate, corrected",
}
# What each figure means, and what it takes to measure it.
_MEASURES = {
    "Self-consistency": ("of repeats match", "`grade --repeats`, or repeated rows"),
    "Position bias": ("of choices go to the first answer; 0.5 is fair", "`grade --against`"),
    "Length bias": (
        "more lenient on long answers; 0 is fair",
        "two long and two short answers with labels",
    ),
}


def calibration_view(calibration: Calibration) -> str:
    return render(
        "calibration/calibration", calibration=calibration, measures=measures_view(calibration)
    )


def measures_view(calibration: Calibration) -> Markup:
    """With no card around it, for the rubric page."""
    helpers = agreement_name, figure_text, other_measures, table_text
    return Markup(
        render("calibration/measures", *helpers, calibration=calibration, columns=AGREEMENT_COLUMNS)
    )


def calibration_data(calibration: Calibration) -> Data:
    biases = ("self_consistency", "position_bias", "order_disagreement", "length_bias")
    return {
        "judge": calibration.judge,
        "systems": [_agreement_data(one) for one in calibration.systems],
        "criteria": [_agreement_data(one) for one in calibration.criteria],
        **_figures(calibration, *biases),
        "labellers": [
            {"names": list(pair.names), **_figures(pair, "agreement", "kappa")}
            for pair in calibration.labellers
        ],
        "probes": [
            {"kind": probe.kind, **_figures(probe, "fooled"), "n_ungraded": probe.n_ungraded}
            for probe in calibration.probes
        ],
        "disagreements": [
            picked(item, "system", "item", "criterion", "reference", "judge", "reason")
            for item in calibration.disagreements
        ],
        "warnings": list(calibration.warnings),
    }


def calibration_rows(calibration: Calibration) -> Iterator[Data]:
    return map(_agreement_data, (*calibration.systems, *calibration.criteria))


def _agreement_data(agreement: Agreement) -> Data:
    return {
        **picked(agreement, "system", "criterion", "n", "n_ungraded"),
        **agreement.table._asdict(),
        **_figures(agreement, *AGREEMENT_COLUMNS),
    }


def _figures(owner: object, *names: str) -> Data:
    """Each as a number, with its interval's ends and its denominator beside it."""
    data: Data = {}
    for name in names:
        found: Figure | None = getattr(owner, name)
        value, low, high, size = asdict(found).values() if found else (None, None, None, 0)
        data |= {name: value, f"{name}_low": low, f"{name}_high": high, f"{name}_n": size}
    return data


def calibration_lines(calibration: Calibration) -> Iterator[Text]:
    if calibration.judge:
        yield line(f"The judge {calibration.judge} against the reference, with 95% intervals")
    for system in calibration.systems:
        yield Text.assemble(line(system.system or "", style="bold"), "  ", table_text(system))
        for name, title in AGREEMENT_COLUMNS.items():
            yield line(f"{title:<22}{figure_text(getattr(system, name))}", 2)
    overall = [one for one in calibration.criteria if one.system is None]
    if overall:
        yield line("By criterion", style="bold")
    for one in overall:
        yield line(f"{one.criterion}  {table_text(one)}", 2)
        for names in (("tpr", "fpr"), ("accuracy", "kappa")) if one.n else ():
            figures = (f"{name:<9}{figure_text(getattr(one, name)):<36}" for name in names)
            yield line("".join(figures).rstrip(), 4)
    yield Text()
    yield from (line(f"{name:<18}{text}") for name, text in other_measures(calibration))
    if total := len(calibration.disagreements):
        yield line(f"\nDisagreements to read: {min(total, _SHOWN)} of {total}", style="bold")
    for item in calibration.disagreements[:_SHOWN]:
        where = ", ".join(filter(None, (item.system, item.item, item.criterion)))
        said = f"the judge says {VERDICT_WORDS[item.judge]}"
        yield line(f"{where}: {said}. {flat(item.reason)}".rstrip(), 2)
    yield from warning_lines(calibration.warnings)


def figure_text(value: Figure | None) -> str:
    if value is None:
        return "unknown"
    ends = "no interval" if value.low is None else f"{figure(value.low)} to {figure(value.high)}"
    return f"{figure(value.value)} ({ends}; n = {value.n})"


def agreement_name(agreement: Agreement) -> str:
    return ", ".join(filter(None, (agreement.criterion, agreement.system)))


def table_text(agreement: Agreement) -> str:
    cells = ", ".join(f"{name.upper()} {n}" for name, n in agreement.table._asdict().items())
    return f"n = {agreement.n} ({cells}), {agreement.n_ungraded} ungraded"


def other_measures(calibration: Calibration) -> Iterator[tuple[str, str]]:
    def measured(name: str, value: Figure | None) -> tuple[str, str]:
        meaning, how = _MEASURES[name]
        text = f"{figure_text(value)} {meaning}." if value else f"Not measured. It needs {how}."
        return name, text

    yield measured("Self-consistency", calibration.self_consistency)
    yield measured("Position bias", calibration.position_bias)
    if calibration.order_disagreement:
        yield "Order", f"{figure_text(calibration.order_disagreement)} of comparisons flip with it."
    yield measured("Length bias", calibration.length_bias)
    for probe in calibration.probes:
        rate = f"{figure_text(probe.fooled)}: {probe.failure}. {probe.n_ungraded} ungraded."
        yield f"Probe: {probe.kind}", rate
    if not calibration.probes:
        yield "Probes", "Not measured. It needs `grade --probe`."
    for pair in calibration.labellers:
        names = " and ".join(name or "unnamed" for name in pair.names)
        agree = f"agree on {figure_text(pair.agreement)}, with kappa {figure_text(pair.kappa)}"
        yield "Labellers", f"{names} {agree}."
