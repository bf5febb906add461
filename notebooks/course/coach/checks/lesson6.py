"""Rubrics, judges, and an audit."""

import tomllib
from collections.abc import Mapping

from IPython.utils.capture import capture_output

import seatrial as st
from coach.exercise import Exercise
from coach.feedback import NotYetError
from coach.runner import AnswerRunner
from coach.writer import Note, notes

TASK = "outage-note"
PITFALLS = ("blames", "invents")
# Other seeds than the lesson's, so that an answer cannot go by the notes that it shows.
UNSEEN = range(1000, 1200)
MOST_ERRORS = 0.1


def mend_the_rubric(runner: AnswerRunner, rubric: str) -> str:
    lint = runner.task(TASK, {"rubric.toml": rubric}).lint()
    if found := [f.message for f in lint.findings if f.file == "rubric.toml"]:
        raise NotYetError("Lint finds fault with the rubric.", "\n".join(found))
    points = {item["id"]: item["points"] for item in tomllib.loads(rubric).get("criterion", ())}
    sample = notes(UNSEEN)
    if set(points) != set(sample[0].facts):
        raise NotYetError(f"Keep these IDs, and no others: {', '.join(sample[0].facts)}.")
    for name, value in points.items():
        if (value < 0) != (name in PITFALLS):
            raise NotYetError(
                f"A note scores {'more' if value > 0 else 'less'} when `{name}` is true of it."
            )
    clean = [note for note in sample if not any(note.facts[name] for name in PITFALLS)]
    right = min((n for n in clean if n.facts["cause"]), key=lambda n: _score(n, points))
    wrong = max((n for n in clean if not n.facts["cause"]), key=lambda n: _score(n, points))
    if _score(right, points) <= _score(wrong, points):
        raise NotYetError(
            "A note that misses the cause scores as well as one that gives it, or better.",
            "\n\n".join(f"{_score(note, points):.2f}  {note.text}" for note in (wrong, right)),
        )
    return f"Lint finds no fault, and your points rank {len(clean)} new notes as you were asked."


def improve_the_judge(runner: AnswerRunner, code: str) -> str:
    [judge] = runner.functions(code, "my_judge")
    sample, rates = notes(UNSEEN), []
    for truth, mistake in [(False, "said yes to"), (True, "said no to")]:
        group = [note for note in sample if note.facts["cause"] == truth]
        wrong = [note for note in group if bool(judge(note.text)) != truth]
        rates.append(
            f"{mistake} {len(wrong)} of {len(group)} new notes that "
            f"{'give' if truth else 'do not give'} the cause"
        )
        if len(wrong) > MOST_ERRORS * len(group):
            examples = "\n\n".join(note.text for note in wrong[:3])
            raise NotYetError(f"Your judge {rates[-1]}. Among them:", examples)
    return f"Your judge {rates[0]}, and {rates[1]}."


def sign_the_audit(runner: AnswerRunner, settings: str) -> str:
    task = runner.task(TASK, {"seatrial.toml": settings})
    if found := [f.message for f in task.lint().findings if f.file == "seatrial.toml"]:
        raise NotYetError("Lint finds fault with the file.", "\n".join(found))
    with capture_output():
        [audited] = st.audit(task).tasks
    if audited["T.8"].status != "measured":
        raise st.SeatrialError(f"The audit could not try the task. {audited['T.8'].summary}")
    for row in audited.rows:
        if row.attestation and row.status == "failed":
            raise NotYetError(f"You attest to `{row.id}`, and a trial disproves it.", row.summary)
    for key in ("capability", "success"):
        if not getattr(audited, key).strip():
            raise NotYetError(f"The audit has no `{key}` to show its reader.")
    if audited["T.7"].status != "attested":
        raise NotYetError(f"Row `T.7` is {audited['T.7'].status}.", audited["T.7"].summary)
    failed = ", ".join(row.id for row in audited.rows if row.status == "failed")
    return (
        "The audit states your claim, and no trial contradicts your word. "
        f"It still fails {failed}, as an honest audit of this task must."
    )


def _score(note: Note, points: Mapping[str, int]) -> float:
    earned = sum(value for name, value in points.items() if note.facts[name])
    return earned / sum(value for value in points.values() if value > 0)


EXERCISES = [
    Exercise(
        "Mend the rubric",
        ".toml",
        "Make each text one plain statement that is true or false. Give the pitfalls negative "
        "points, and `cause` more than the other four together.",
        mend_the_rubric,
    ),
    Exercise(
        "Improve the judge",
        ".py",
        "The word `certificate` also comes up in the fix. Look for the ways of saying that it "
        "expired, and rule out the sentence that denies it.",
        improve_the_judge,
    ),
    Exercise(
        "Sign the audit",
        ".toml",
        "Change the attested row to `T.7`, and say how you checked the truth. "
        "Then fill in the two empty strings.",
        sign_the_audit,
    ),
]
