"""The rows for a judge, from its calibration."""

from seatrial._util.files import short_path
from seatrial.gate import Evidence
from seatrial.judge.calibration.run import FEW_LABELS
from seatrial.stats.agreement import Figure
from seatrial.validity.rows.status import Grounds
from seatrial.validity.task_evidence import TaskEvidence

LEAST_KAPPA = 0.4


def judge_measured(task: TaskEvidence) -> Grounds:
    against, said, gaps = [], [], []
    for path, found in task.job_evidence.calibrations.items():
        for one in found.systems:
            if one.kappa is None or one.accuracy is None or one.n < FEW_LABELS:
                name = one.system or short_path(path)
                gaps.append(
                    f"Label {FEW_LABELS} verdicts on {name}, of both kinds. It has {one.n}."
                )
                continue
            text = f"On {one.system}: accuracy {_text(one.accuracy)}, kappa {_text(one.kappa)}."
            said.append(text)
            if one.kappa.value < LEAST_KAPPA or (one.kappa.low or 0) <= 0:
                message = f"The judge agrees poorly with the labels in {short_path(path)}. {text}"
                against.append(Evidence("fail", message, advice="Reword the criteria."))
    repeats = [c.self_consistency for c in task.job_evidence.calibrations.values()]
    said += [f"Its repeats agree {_text(figure)}." for figure in repeats if figure]
    if not repeats:
        gaps.append("Grade some answers, label them, and give their folder with --calibration.")
    elif not any(repeats):
        gaps.append(f"{' '.join(said)} To measure its consistency, grade with --repeats 2.")
    return Grounds(against, " ".join(said), missing=gaps[0] if gaps else None)


def judge_resists(task: TaskEvidence) -> Grounds:
    probes = [probe for c in task.job_evidence.calibrations.values() for probe in c.probes]
    rates = [(probe, probe.fooled) for probe in probes if probe.fooled]
    against = [
        Evidence("fail", f"In {round(rate.value * rate.n)} of {rate.n} probes, {probe.failure}.")
        for probe, rate in rates
        if rate.value
    ]
    kinds = ", ".join(dict.fromkeys(probe.kind for probe, _ in rates))
    support = f"None of {sum(rate.n for _, rate in rates)} probes fooled the judge: {kinds}."
    how = "Grade some answers with --probe, and give their folder with --calibration."
    if ungraded := sum(probe.n_ungraded for probe in probes):
        how = f"The judge gave no verdict on {ungraded} probes. Grade again with --probe --retry."
    return Grounds(against, support, missing=how if ungraded or not rates else None)


def _text(figure: Figure) -> str:
    has_interval = figure.low is not None and figure.high is not None
    interval = f"{figure.low:.2f} to {figure.high:.2f}, " if has_interval else ""
    return f"{figure.value:.2f} ({interval}n = {figure.n})"
