"""Findings about a whole set, and that chance alone gives none."""

import random

import pytest

from seatrial.api.audits import audit
from seatrial.validity.answers import TaskAnswer
from seatrial.validity.patterns import answer_patterns


def patterns(answers):
    return answer_patterns({name: TaskAnswer(text, text) for name, text in answers.items()})


def test_chance_alone_seldom_gives_a_pattern():
    rng, words = random.Random(0), "red green blue parse sort log net yes no".split()
    sets = [
        {f"{rng.choice(words)}-{n}": rng.choice(("yes", "no")) for n in range(size)}
        for size in (10, 40, 300) * 20
    ]
    assert sum(bool(patterns(answers)) for answers in sets) <= 3


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        (lambda n: ("yes", "no")[n % 2], "telling-name", "when divided by 2"),
        (lambda n: ("yes", "no")[n > 20], "telling-name", "the number in the name is"),
        (str, "telling-name", "40 of 40 names contain"),
        (lambda n: "no" if n in (3, 8, 21, 34) else "yes", "common-answer", "36 of 40"),
    ],
)
def test_a_planted_pattern_is_found(answer, kind, words):
    found = patterns({f"case-{n}": answer(n) for n in range(1, 41)})
    assert {pattern.kind for pattern in found} == {kind}
    assert words in found[0].message


def test_answers_and_copies_are_read_from_the_files(graded, tmp_path):
    rng = random.Random(0)
    template = "Read the notes with care, and then write the answer to /app/a.txt. " * 2

    def make(name, answer, story, solved=True):
        check = f'assert open("/app/a.txt").read().strip() == "{answer}"'
        solution = f"echo {answer} > /app/a.txt" if solved else None
        graded(template + story, solution, check, {"environment/notes": story[:40]}, name=name)

    stories = [" ".join(f"w{rng.randrange(999)}" for _ in range(60)) for _ in range(24)]
    for n, story in enumerate(stories):
        make(f"{'odd' if n % 2 else 'even'}-{chr(97 + n) * 2}", ("up", "down")[n % 2], story, n < 9)
    make("reworded", "up", f"{stories[0]} Do be quick.")
    for n in range(15):
        make(f"copy{n}", "left", "The very same.")
    result = audit(tmp_path, trials=False)
    copies = [set(p.tasks) for p in result.patterns if p.kind == "near-duplicates"]
    assert copies == [{f"copy{n}" for n in range(15)}, {"even-aa", "reworded"}]
    assert result.n_answers == 25
    others = [p.message for p in result.patterns if p.kind != "near-duplicates"]
    assert len(others) == 2
    assert any('has "odd", the answer is "down" in 12 of 12' in text for text in others)
