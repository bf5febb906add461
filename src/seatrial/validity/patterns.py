"""Patterns in a set's answers. Each is tested against chance, allowing for how many are tried."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from statistics import median

from seatrial.results import bucket
from seatrial.stats.differences import SIGNIFICANCE
from seatrial.validity.answers import TaskAnswer
from seatrial.validity.results import Pattern

# The three searches share one chance in twenty of a false alarm.
_LEVEL = SIGNIFICANCE / 3
FEWEST_TASKS = 3
_MANY = 0.1
_MODULI = (2, 3, 4, 5)


def answer_patterns(answers: Mapping[str, TaskAnswer]) -> list[Pattern]:
    """``answers`` is by task, with one task from each group of near-duplicates."""
    return [*_names_that_hold_it(answers), *_names_that_go_with_it(answers), *_common(answers)]


def commonest(answers: Mapping[str, TaskAnswer]) -> tuple[str, int] | None:
    groups = bucket(answers.values(), lambda answer: answer.key).values()
    largest = max(groups, key=len, default=[])
    return (largest[0].text, len(largest)) if largest else None


def _common(answers: Mapping[str, TaskAnswer]) -> Iterator[Pattern]:
    """Half of a balanced yes-or-no set has one answer, so the bar is an even spread."""
    from scipy.special import bdtrc

    groups, total = bucket(answers, lambda name: answers[name].key), len(answers)
    for names in groups.values():
        answer = answers[names[0]]
        if len(names) < max(FEWEST_TASKS, _MANY * total if answer.is_short else 0):
            continue
        chance = float(bdtrc(len(names) - 1, total, 1 / max(2, len(groups)))) * len(groups)
        if chance < _LEVEL or not answer.is_short:  # Long answers are never alike by chance.
            text = f'"{answer.text}"' if answer.is_short else answer.text
            message = f"One answer, {text}, is right for {len(names)} of {total} tasks."
            p_value = chance if answer.is_short else None
            yield Pattern("common-answer", message, tuple(names), p_value)


def _names_that_hold_it(answers: Mapping[str, TaskAnswer]) -> Iterator[Pattern]:
    """Against how many names would hold their answers if the answers were dealt at random."""
    from scipy.special import pdtrc

    short = {name: tuple(_words(a.text)) for name, a in answers.items() if a.is_short}
    counts = Counter(short.values())
    phrases = {name: _phrases(name) for name in short}
    holding = [name for name, words in short.items() if words in phrases[name]]
    if len(holding) < FEWEST_TASKS:
        return
    expected = sum(counts[phrase] for own in phrases.values() for phrase in own) / len(short)
    if (chance := float(pdtrc(len(holding) - 1, expected))) < _LEVEL:
        message = (
            f"{len(holding)} of {len(short)} names contain their task's answer. "
            f"By chance, about {expected:.1f} would."
        )
        yield Pattern("telling-name", message, tuple(holding), chance)


def _names_that_go_with_it(answers: Mapping[str, TaskAnswer]) -> Iterator[Pattern]:
    """Fisher's test of each feature against each answer. An answer's best feature is reported."""
    from scipy.stats import hypergeom

    sizes, total = Counter(answer.key for answer in answers.values()), len(answers)
    features = {f: own for f, own in _features(answers).items() if FEWEST_TASKS <= len(own) < total}
    n_tests = len(features) * sum(size >= FEWEST_TASKS for size in sizes.values())
    best: dict[str, Pattern] = {}
    for feature, names in features.items():
        for key, hits in bucket(names, lambda name: answers[name].key).items():
            if len(hits) < FEWEST_TASKS:
                continue
            chance = n_tests * float(hypergeom.sf(len(hits) - 1, total, sizes[key], len(names)))
            if chance < (best[key].p_value or 0 if key in best else _LEVEL):
                message = (
                    f'Where {feature}, the answer is "{answers[hits[0]].text}" in {len(hits)} of '
                    f"{len(names)} tasks, against {sizes[key] - len(hits)} of the other "
                    f"{total - len(names)}."
                )
                best[key] = Pattern("telling-name", message, tuple(hits), chance)
    yield from best.values()


def _features(answers: Mapping[str, TaskAnswer]) -> dict[str, list[str]]:
    features = defaultdict(list)
    numbers = {}
    for name in answers:
        for word in dict.fromkeys(_words(name)):
            features[f'the name has "{word}"'].append(name)
            if word.isdecimal():
                numbers[name] = int(word)
    middle = median(numbers.values()) if numbers else 0
    for name, number in numbers.items():
        side = "above" if number > middle else "at most"
        features[f"the number in the name is {side} {middle:.0f}"].append(name)
        for modulus in _MODULI:
            rest = f"leaves {number % modulus} when divided by {modulus}"
            features[f"the number in the name {rest}"].append(name)
    return features


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", text.lower())


def _phrases(name: str) -> set[tuple[str, ...]]:
    words = _words(name)
    return {tuple(words[start:end]) for end in range(len(words) + 1) for start in range(end)}
