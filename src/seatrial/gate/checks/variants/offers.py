"""The two repairs of a demand: to state it, or to stop making it."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from seatrial.gate.attempt import Attempt
from seatrial.gate.checks.mutants.values import wrong, wrong_text
from seatrial.gate.checks.variants import looser_python, looser_shell
from seatrial.gate.checks.variants.demand import Demand
from seatrial.gate.checks.variants.proofs import Rejection, start_patched
from seatrial.gate.checks.variants.texts import TaskTexts, whole_word
from seatrial.gate.deliverables import formats, layouts
from seatrial.gate.deliverables.facts import Deliverable
from seatrial.gate.experiments.alterations import altered
from seatrial.gate.repairs.patch import Patch
from seatrial.gate.results import Offer, Replacement
from seatrial.gate.trials import TaskTrials, wait_for
from seatrial.task import StepFolder
from seatrial.trial.agents.scripts import Agent, Nop, Oracle

_MOST_TRIED = 2
_IN_SHELL = {
    "unstated-mode": r"\bstat\b|-perm\b|(\[|\btest) +(! +)?-x ",
    "size": r"\bwc\b|\bstat\b",
    "": r"\b(diff|cmp)\b|sum\b|\$\((cat|ls)\b",
}


def place_of(texts: TaskTexts, rejection: Rejection) -> tuple[str, int] | None:
    """The assertion that failed. Where a script is silent, or fails to load, the word's line."""
    demand = rejection.demand
    failed = [place for test in rejection.failures if (place := test.place)]
    if demand.swap:
        word = whole_word(demand.swap.old)
        failed.sort(key=lambda place: not re.search(word, place.text))
    places = [(place.file, place.line) for place in failed]
    if places and places[0][0].endswith(".py"):
        return places[0]
    pattern = (
        whole_word(demand.swap.old) if demand.swap else _IN_SHELL.get(demand.kind, _IN_SHELL[""])
    )
    found = [
        (name, number)
        for name, text in texts.tests.items()
        if formats.kind_of(name, text.encode()) in formats.PROGRAMS
        for number, line in enumerate(text.split("\n"), 1)
        if re.search(pattern, line) and not line.lstrip().startswith("#")
    ]
    if places:  # A script prints its complaint just after the check.
        file, line = places[0]
        return max(
            (at for at in found if at[0] == file and 0 <= line - at[1] < 4), default=places[0]
        )
    if not found and demand.kind == "logging":
        return _first_line_with(texts, r"2>&1|stderr")
    return found[0] if found and (demand.subject or len(found) == 1) else None


def _first_line_with(texts: TaskTexts, pattern: str) -> tuple[str, int] | None:
    for name, text in texts.tests.items():
        if name.endswith((".sh", ".py")) and (found := re.search(pattern, text)):
            return name, text.count("\n", 0, found.start()) + 1
    return None


def stating(texts: TaskTexts, demands: Sequence[Demand]) -> Offer | None:
    task = texts.facts.task
    sentences = [one[:1].upper() + one[1:] for demand in demands if (one := demand.sentence)]
    folder = f"steps/{task.step.name}/" if isinstance(task, StepFolder) else ""
    added = Replacement(f"{folder}instruction.md", None, "", " ".join(dict.fromkeys(sentences)))
    return _offer(Patch(task.path), "instruction", [added]) if sentences else None


def looser(trials: TaskTrials, texts: TaskTexts, rejections: Sequence[Rejection]) -> Offer | None:
    """Tests that these answers and the solution pass, and that wrong work still fails."""
    ways = [list(islice(_ways(texts, one), _MOST_TRIED)) for one in rejections]
    # Forms that one comparison rejects are all let through by the right way of reading the data.
    is_one = not rejections[0].demand.subject
    tries = ways[0] if is_one else [[*chain(*choice)] for choice in zip(*ways, strict=False)]
    right: list[Agent] = [one.demand.attempt for one in rejections]
    for replacements in tries:
        patch = Patch(trials.task.path)
        offer = _offer(patch, "tests", list(dict.fromkeys(replacements)))
        if not offer or patch.shared_file(trials.task):
            continue
        if any(trials.share(t) < 1 for t in wait_for(start_patched(trials, patch, *right))):
            continue
        solved, spoiled = wait_for(start_patched(trials, patch, Oracle(), _wrong_work(texts)))
        if trials.share(solved) == 1 and spoiled.reward is not None and trials.share(spoiled) < 1:
            return offer
    return None


def _ways(texts: TaskTexts, rejection: Rejection) -> Iterator[list[Replacement]]:
    """Each mends every test that failed."""
    demand = rejection.demand
    places = [(p.file, p.line) for test in rejection.failures if (p := test.place)]
    if not any(file.endswith(".py") for file, _ in places):
        places = [place] if (place := place_of(texts, rejection)) else []
    each = []
    for file, line in dict.fromkeys(places):
        language = looser_python if file.endswith(".py") else looser_shell
        each.append(list(language.ways(demand, file, texts.tests.get(file, ""), line)))
    return ([*chain(*choice)] for choice in zip(*each, strict=False))


def _offer(patch: Patch, to: str, replacements: Sequence[Replacement]) -> Offer | None:
    if not patch.replace(replacements) or not patch.files:
        return None
    return Offer("tests" if to == "tests" else "instruction", tuple(replacements), patch.diff)


def _wrong_work(texts: TaskTexts) -> Attempt | Nop:
    """Data with every value wrong. Where there is none, no work at all."""
    writes = {file.path: data for file in texts.work if (data := _spoiled(file))}
    is_all = writes and len(writes) == len(texts.facts.written)
    return (is_all and altered(texts.facts, "control:wrong", "is wrong", writes)) or Nop()


def _spoiled(file: Deliverable) -> bytes | None:
    data = file.text.encode()
    if file.kind in ("json", "jsonl"):
        value = formats.map_values(formats.parse(file.kind, data), wrong)
        return layouts.writer_like(file.kind, data)(value)
    if file.kind in ("csv", "text"):
        lines = file.text.split("\n")
        kept = lines[:1] if file.kind == "csv" else []
        return "\n".join(
            [*kept, *(line and wrong_text(line) for line in lines[len(kept) :])]
        ).encode()
    return None
