"""A model's opinion on whether an instruction and its tests agree in meaning."""

import hashlib
from dataclasses import replace

from seatrial._util.files import absolute
from seatrial.lint.dismissals import Dismissals
from seatrial.lint.facts.stage import Stage, read_stages
from seatrial.lint.results import Finding, Lint
from seatrial.models import Question, Reply, ReplyForm
from seatrial.models.batch import CallBatch, Watcher
from seatrial.models.questions import fenced, prompt, said
from seatrial.models.quotes import find_quote
from seatrial.settings import Settings
from seatrial.task import looks_like_task

RULE = "model-opinion"

_CODE = (".py", ".sh", ".sql", ".js", ".ts", "Dockerfile")


class _Opinion(ReplyForm):
    file: str
    quote: str
    problem: str
    advice: str


class _Review(ReplyForm):
    findings: list[_Opinion]


def with_opinions(
    lints: list[Lint], model: str, settings: Settings, watcher: Watcher
) -> list[Lint]:
    """Add notes from one call for each task, or step. A failed review is the task's ``error``."""
    stages = [
        (number, stage, _files(stage))
        for number, lint in enumerate(lints)
        if not lint.error and looks_like_task(lint.path)  # A lone rubric has none to review.
        for stage in read_stages(absolute(lint.path))
    ]
    replies = CallBatch(model, [_question(files) for *_, files in stages], settings).run(watcher)
    reviewed = list(lints)
    for (number, stage, files), reply in zip(stages, replies, strict=True):
        reviewed[number] = _with_reply(reviewed[number], stage, files, reply, model)
    return reviewed


def _files(stage: Stage) -> dict[str, str]:
    """The instruction, and the code around it. Data files are not sent."""
    folders = dict.fromkeys(["environment", "tests", f"{stage.folder}tests"])
    code = [name for top in folders for name in stage.sources.below(top) if name.endswith(_CODE)]
    names = [f"{stage.folder}instruction.md", *sorted(code)]
    return {name: source.text for name in names if (source := stage.sources.read(name))}


def _question(files: dict[str, str]) -> Question:
    shown = "\n\n".join(f"File: {name}\n{fenced('file', text)}" for name, text in files.items())
    return Question((said("system", prompt("alignment")), said("user", shown)), _Review)


def _with_reply(lint: Lint, stage: Stage, files: dict[str, str], reply: Reply, model: str) -> Lint:
    try:
        opinions = reply.read(_Review).findings
    except ValueError as error:
        why = Finding(RULE, "alignment", "warning", "task.toml", None, str(error))
        failure = f"{lint.path} was not reviewed by {model}."
        return replace(lint, findings=(*lint.findings, why), error=failure)
    grounded = [found for opinion in opinions if (found := _finding(opinion, files, model))]
    findings = list(map(Dismissals(stage).apply, dict.fromkeys(grounded)))
    if dropped := len(opinions) - len(grounded):
        message = (
            f"Opinions of {model} that quoted no line of the task, and were dropped: {dropped}."
        )
        findings.append(Finding(RULE, "alignment", "note", "task.toml", None, message))
    return replace(
        lint,
        findings=(*lint.findings, *(finding for finding in findings if not finding.reason)),
        accepted=(*lint.accepted, *(finding for finding in findings if finding.reason)),
    )


def _finding(opinion: _Opinion, files: dict[str, str], model: str) -> Finding | None:
    text = files.get(opinion.file, "")
    if (span := find_quote(opinion.quote, text)) is None:
        return None
    quote = " ".join(text[slice(*span)].split())
    message = f'A model\'s opinion ({model}), on "{quote}": {opinion.problem}'
    line, subject = text.count("\n", 0, span[0]) + 1, hashlib.sha256(quote.encode()).hexdigest()[:8]
    return Finding(RULE, "alignment", "note", opinion.file, line, message, opinion.advice, subject)
