"""Rubrics, judges, and an audit."""

import re
import tomllib
from collections.abc import Mapping
from typing import Any

from IPython.utils.capture import capture_output

import seatrial as st
from coach.exercise import Exercise
from coach.feedback import NotYetError
from coach.runner import AnswerRunner
from coach.writer import notes

TASK, NOTE = "outage-note", "/app/note.md"
PITFALLS = ("blames", "invents")
# Other seeds than the lesson's, so that an answer cannot go by the notes that it shows.
UNSEEN = range(1000, 1200)
MOST_ERRORS = 0.1
FEWEST_WORDS = 2
# For each criterion, words of which any fair wording has one.
SUBJECTS = {
    "cause": r"caus|cert|expir|why|reason|tls",
    "impact": r"pay|checkout|customer|affect|impact|214|user",
    "duration": r"long|last|minute|duration|time|start|began|09:|length",
    "fix": r"fix|renew|replac|resolv|restor|repair|new cert|solved|ended|remed",
    "prevention": r"prevent|again|another|future|alert|recur|repeat|automat|monitor",
    "blames": r"blam|fault|accus|sam\b|responsib|person|individual|someone",
    "invents": r"lost|loss|invent|claim|false|untrue|unsupported|made up|makes up|fabricat|log",
}
_DENIAL = r"^(the note |it )?(does not|doesn't|never|avoids|omits|fails to)\b|\b(nobody|no one)\W*$"
_DENIAL += r"|\bthat no data\b"
_THE_TRUTH = r"\blog|cert|expir|tls|09:"


def mend_the_rubric(runner: AnswerRunner, rubric: str) -> str:
    lint = runner.task(TASK, {"rubric.toml": rubric}).lint()
    if found := [f.message for f in (*lint.findings, *lint.accepted) if f.file == "rubric.toml"]:
        raise NotYetError("Lint finds fault with the rubric.", "\n".join(found))
    table = tomllib.loads(rubric)
    criteria = {item["id"]: item for item in table.get("criterion", ())}
    if set(criteria) != set(SUBJECTS):
        raise NotYetError(f"Keep these IDs, and no others: {', '.join(SUBJECTS)}.")
    if table.get("target") != NOTE:
        raise NotYetError(f"Keep `target`. The judge must read `{NOTE}`.")
    for name, criterion in criteria.items():
        _require_sense(name, criterion["text"].lower(), criterion["points"])
    cause = criteria["cause"]["points"]
    rest = sum(max(0, one["points"]) for one in criteria.values()) - cause
    if cause <= rest:
        raise NotYetError(
            "A note that misses the cause scores as well as one that gives it, or better.",
            f"A note with the cause alone: {cause} points.\nA note with all the rest: {rest}.",
        )
    return "Lint finds no fault, and with no pitfall, any note that gives the cause comes first."


def _require_sense(name: str, text: str, points: int) -> None:
    if len(text.split()) < FEWEST_WORDS or not re.search(SUBJECTS[name], text):
        raise NotYetError(f"A judge sees only the text, and that of `{name}` does not say enough.")
    if (points < 0) != (name in PITFALLS):
        raise NotYetError(
            f"A note scores {'more' if points > 0 else 'less'} when `{name}` is true of it."
        )
    if re.search(_DENIAL, text):
        raise NotYetError(f"The text of `{name}` is true of a note that lacks it. Turn it round.")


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
    _require_statements(tomllib.loads(settings))
    with capture_output():
        [audited] = st.audit(task).tasks
    if audited["T.8"].status != "measured":
        raise st.SeatrialError(f"The audit could not try the task. {audited['T.8'].summary}")
    for row in audited.rows:
        if row.attestation and row.status == "failed":
            raise NotYetError(f"You attest to `{row.id}`, and a trial disproves it.", row.summary)
    if audited["T.7"].status != "attested":
        raise NotYetError(f"Row `T.7` is {audited['T.7'].status}.", audited["T.7"].summary)
    failed = ", ".join(row.id for row in audited.rows if row.status == "failed")
    return (
        "The audit states your claim, and no trial contradicts your word. "
        f"It still fails {failed}, as an honest audit of this task must."
    )


def _require_statements(table: Mapping[str, Any]) -> None:
    if others := sorted(set(table) - {"version", "capability", "success", "attest"}):
        raise NotYetError(f"Take out `{others[0]}`. Change what you claim, and not what is tried.")
    for key in ("capability", "success"):
        if len(table.get(key, "").split()) < FEWEST_WORDS:
            raise NotYetError(f"The audit has no sentence for `{key}` to show its reader.")
    for item in table.get("attest", ()):
        if item["row"] == "T.7" and not re.search(_THE_TRUTH, item["evidence"].lower()):
            raise NotYetError("Your evidence for `T.7` does not say what you found in the log.")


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
