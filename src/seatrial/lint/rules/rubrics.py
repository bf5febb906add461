"""Rules about a task's rubric. They go by English wording."""

import re
from collections.abc import Iterator
from itertools import combinations

from seatrial._util.errors import SeatrialError
from seatrial._util.files import UnreadableError
from seatrial.lint.facts.lone_rubric import LoneRubric
from seatrial.lint.facts.sources import Place
from seatrial.lint.facts.stage import Stage
from seatrial.lint.rule import Hit, rule
from seatrial.task import rubric_file
from seatrial.task.rubric import Criterion

FEWEST, MOST = 7, 20

_QUOTED = re.compile(r'`[^`]*`|"[^"]*"')
_VERBS = """(?:state|say|explain|name|mention|describe|list|give|include|note|identif(?:y|ie)|cite
    |report|provide|add|use|avoid|recommend|suggest|propose|show|warn|ask|advise|claim|contain)s"""
_TWO_QUESTIONS = re.compile(
    rf"\?.+\?|\band\ also\b|\bas\ well\ as\b"
    rf"|\b{_VERBS}\b.*(?:\b(?:and|but)|[;.])\ (?:it\ )?{_VERBS}\b"
    r"|\band\ (?:does|is)\ (?:it|the\ (?:answer|response))\b"
    r"|^(?:it|the\ (?:answer|response|explanation))\ is\b.*\band\ (?:it\ )?(?:is|has)\b",
    re.IGNORECASE | re.VERBOSE,
)
_SCALE = re.compile(
    r"^\W*(how (well|much|many|clear\w*|good)|(rate|score|grade|rank) (the|how|its?))\b"
    r"|\b(on a scale|to what (extent|degree)|partial credit|likert)\b|\([01] ?(-|to) ?\d+\)",
    re.IGNORECASE,
)
_VAGUE = re.compile(
    r"\b(good|nice|appropriate(ly)?|adequate(ly)?|proper(ly)?|reasonabl[ey]|sufficient(ly)?"
    r"|high[- ]quality|well[- ](written|structured|organi[sz]ed)|thorough(ly)?|comprehensive"
    r"|elegant|professional|best practices?|as needed|etc)\b",
    re.IGNORECASE,
)
_METHOD = re.compile(
    r"\b(?:uses?|using|calls?|calling|imports?|via)\s+(?:the\s+|an?\s+)?"
    r"(`[^`]+`|[\w.]+\(\)|[a-z]\w+\.[a-z_]{2,}\b|\w+ (?:library|module|function|loop)"
    r"|(?:pandas|numpy|scipy|polars|awk|sed|jq|regex|regular expression|recursion)\b)",
    re.IGNORECASE,
)
_LEAVES_ROOM = re.compile(r"\b(or|such as|for example|equivalent|like|any)\b|e\.g\.", re.IGNORECASE)
_FILLER = frozenset("a an the that it its is of to answer response".split())
_ALIKE = 0.85


@rule("format", "error")
def invalid_rubric(stage: Stage) -> Iterator[Hit]:
    """`rubric.toml` cannot be read, or `seatrial.toml` has a rubric too.

    Nothing can be graded until it is mended.

    Bad `rubric.toml`:

        criterion = [{ id = "cause", text = "Names the cause.", points = 25 }]

    Good `rubric.toml`:

        criterion = [{ id = "cause", text = "Names the cause.", points = 10 }]
    """
    name = stage.file.name if isinstance(stage, LoneRubric) else rubric_file.FILE
    try:
        stage.read_rubric()
    except UnreadableError as error:
        if error.path.name == name:
            yield Hit(Place(name, error.line), "", error.cause, "")
    except SeatrialError as error:
        yield Hit(Place(name), "", str(error), "")


@rule("verifier", "warning")
def rubric_size(stage: Stage) -> Iterator[Hit]:
    """The rubric has fewer than 7 criteria, or more than 20.

    With few, one slip of the judge swings the score. With many, trifles outweigh what matters.

    Bad `rubric.toml`:

        criterion = [{ id = "cause", text = "Names the cause.", points = 3 }]

    Good `rubric.toml`:

        criterion = [
            { id = "cause", text = "Names the cause.", points = 3 },
            { id = "fix", text = "Says what changed.", points = 3 },
            { id = "effect", text = "Says who was affected.", points = 1 },
            { id = "test", text = "Names a test that was run.", points = 1 },
            { id = "limit", text = "Names a case that is still open.", points = 1 },
            { id = "blame", text = "Blames a person.", points = -2 },
            { id = "secret", text = "Contains a password.", points = -5 },
        ]
    """
    found = stage.rubric
    if found and not FEWEST <= (size := len(found.rubric.criterion)) <= MOST:
        advice = (
            "Split broad ones, or add pitfalls." if size < FEWEST else "Drop the least telling."
        )
        counted = "1 criterion" if size == 1 else f"{size} criteria"
        message = f"The rubric has {counted}, and {FEWEST} to {MOST} work best."
        yield Hit(Place(found.path.name, found.line_of("criterion")), "", message, advice)


@rule("verifier", "warning")
def compound_criterion(stage: Stage) -> Iterator[Hit]:
    """A criterion asks two questions.

    An answer that meets one of them has no right verdict.

    Bad `rubric.toml`:

        criterion = [{ id = "cause", text = "Names the cause and explains the fix.", points = 3 }]

    Good `rubric.toml`:

        criterion = [
            { id = "cause", text = "Names the cause.", points = 2 },
            { id = "fix", text = "Explains the fix.", points = 1 },
        ]
    """
    for place, criterion, _ in _matching(stage, _TWO_QUESTIONS):
        message = f"The criterion {criterion.id} seems to ask two questions."
        yield Hit(place, criterion.id, message, "Make each a criterion of its own.")


@rule("verifier", "warning")
def scaled_criterion(stage: Stage) -> Iterator[Hit]:
    """A criterion asks for a degree, and not for yes or no.

    The judge can only say yes or no, so it would choose its own threshold.

    Bad `rubric.toml`:

        criterion = [{ id = "cause", text = "How well is the cause explained?", points = 3 }]

    Good `rubric.toml`:

        criterion = [{ id = "cause", text = "Says that the file was renamed.", points = 3 }]
    """
    for place, criterion, words in _matching(stage, _SCALE):
        message = f'The criterion {criterion.id} asks for a degree: "{words}".'
        yield Hit(place, criterion.id, message, "State the fact that earns the points.")


@rule("verifier", "warning")
def vague_criterion(stage: Stage) -> Iterator[Hit]:
    """A criterion rests on a word that readers take differently, such as "appropriate".

    Judges then disagree with people, and with themselves.

    Bad `rubric.toml`:

        criterion = [{ id = "test", text = "Describes appropriate testing.", points = 1 }]

    Good `rubric.toml`:

        criterion = [{ id = "test", text = "Names a test that rotates the log.", points = 1 }]
    """
    for place, criterion, words in _matching(stage, _VAGUE):
        message = f'The criterion {criterion.id} rests on the vague word "{words}".'
        yield Hit(place, criterion.id, message, "Say what a reader would see in the answer.")


@rule("verifier", "warning")
def one_method_criterion(stage: Stage) -> Iterator[Hit]:
    """A criterion rewards one function or library, which the instruction does not ask for.

    An answer that works another way loses points for nothing.

    Bad `rubric.toml`:

        criterion = [{ id = "detect", text = "Uses `os.fstat` to detect a rotation.", points = 3 }]

    Good `rubric.toml`:

        criterion = [{ id = "detect", text = "Detects a rotation, by any method.", points = 3 }]
    """
    for place, criterion in _criteria(stage):
        method = _METHOD.search(criterion.text)
        if not method or criterion.points < 0 or _LEAVES_ROOM.search(criterion.text):
            continue
        name = method[1].strip("`()")
        if name.split()[0].lower() not in stage.instruction.text.lower():
            message = f"The criterion {criterion.id} accepts only one method: {name}."
            advice = (
                'Describe the result, add "or an equivalent", or ask for it in the instruction.'
            )
            yield Hit(place, criterion.id, message, advice)


@rule("verifier", "warning")
def duplicate_criterion(stage: Stage) -> Iterator[Hit]:
    """Two criteria have nearly the same words.

    One fact then counts twice.

    Bad `rubric.toml`:

        criterion = [
            { id = "cause", text = "Names the cause of the loss.", points = 3 },
            { id = "why", text = "The answer names the cause of loss.", points = 1 },
        ]

    Good `rubric.toml`:

        criterion = [{ id = "cause", text = "Names the cause of the loss.", points = 4 }]
    """
    worded = [(place, item, _words(item.text)) for place, item in _criteria(stage)]
    for (_, first, one), (place, second, other) in combinations(worded, 2):
        if len(one & other) > _ALIKE * len(one | other):
            message = f"The criterion {second.id} repeats {first.id}."
            yield Hit(place, second.id, message, "Keep one, with the points that it deserves.")


def _criteria(stage: Stage) -> Iterator[tuple[Place, Criterion]]:
    if found := stage.rubric:
        for number, criterion in enumerate(found.rubric.criterion):
            yield Place(found.path.name, found.line_of("criterion", number, "text")), criterion


def _matching(stage: Stage, pattern: re.Pattern[str]) -> Iterator[tuple[Place, Criterion, str]]:
    """What a criterion quotes is not its own wording."""
    for place, criterion in _criteria(stage):
        if found := pattern.search(" ".join(_QUOTED.sub("_", criterion.text).split())):
            yield place, criterion, found[0]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - _FILLER
