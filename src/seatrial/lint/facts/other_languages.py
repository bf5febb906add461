"""Tests in JavaScript, Go and the like give their paths, addresses and literals."""

import re

from seatrial.lint.facts.commands import url_facts
from seatrial.lint.facts.observations import HOLE, Fact, Observations, resolve
from seatrial.lint.facts.sources import Place, Source

LANGUAGES = {
    **dict.fromkeys(("js", "mjs", "cjs", "jsx"), "JavaScript"),
    **dict.fromkeys(("ts", "tsx", "mts"), "TypeScript"),
    **dict.fromkeys(("c", "cc", "cpp"), "C and C++"),
    "go": "Go",
    "rs": "Rust",
    "java": "Java",
    "kt": "Kotlin",
    "scala": "Scala",
    "cs": "C#",
    "swift": "Swift",
    "rb": "Ruby",
    "php": "PHP",
    "pl": "Perl",
    "lua": "Lua",
    "R": "R",
    "jl": "Julia",
    "exs": "Elixir",
    "hs": "Haskell",
    "bats": "Bats",
    "ps1": "PowerShell",
    "bat": "batch",
}

RUNNERS = set(
    """
    node npm npx yarn pnpm bun deno jest vitest mocha tsc go cargo rustc java javac mvn gradle
    gradlew kotlinc sbt dotnet swift gcc g++ clang make cmake ruby rspec bundle php phpunit perl
    prove lua Rscript julia mix ghc bats pwsh
    """.split()
)

_STRING = re.compile(r"""(["'`])((?:\\.|(?!\1)[^\\\n])*)\1""")
_COMMENT = re.compile(r"\s*(//|#(?!include)|/?\*|-- )")
_ASSERTS = re.compile(
    r"(?i)\b(assert\w*|expect\w*|require\.\w+|t\.(error|fatal)f?|stopifnot|check)\b[!.(\s]"
)
_TEST_NAME = re.compile(
    r"""\b(?:test|it)\(\s*["'`]([^"'`]+)|\b(?:func|fn|fun|void|def) ([tT]est\w+)"""
)
_WRITES = re.compile(r"(?i)write|create|mkdir|remove|unlink|\brm|temp")
_READS = re.compile(r"(?i)read|open|exist|stat|require|import|load|exec|spawn|command|=\s*$")


def read_other(source: Source, folder: str, seen: Observations) -> None:
    test, recent = "", set[str]()
    for number, line in enumerate(source.lines, 1):
        if _COMMENT.match(line) or len(line) > 2_000:
            continue
        place = Place(source.name, number)
        if found := _TEST_NAME.search(line):
            test, recent = found[1] or found[2], set()
        for match in _STRING.finditer(line):
            text = re.sub(r"\$\{[^}]*\}|%[sdv]", HOLE, match[2])
            recent.add(text)
            _observe(text, line[: match.start()], place, folder, seen)
        if _ASSERTS.search(line) and not re.match(r"\s*(import|use|const \w+ = require)", line):
            assertion = seen.assertion(place, line.strip()[:300], test)
            assertion.terms |= recent | set(re.findall(r"\.(\w+)|\b(?=\w+\()", line))
            recent = {term for term in recent if term.startswith("/")}


def _observe(text: str, before: str, place: Place, folder: str, seen: Observations) -> None:
    if "://" in text:
        is_requested = bool(_READS.search(before) or re.search(r"(?i)fetch|get|post", before))
        for fact in url_facts(text, place):
            seen.add(fact, firm=is_requested)
    elif re.fullmatch(r"(/[\w.@+-]+){2,}", text) and _WRITES.search(before):
        seen.made.add(text)
    elif re.fullmatch(r"(/[\w.@+-]+){2,}", text):
        # It may as well be a route or a sample, unless it names a file and is read.
        is_file = "." in text.rpartition("/")[2] and bool(_READS.search(before))
        how = "read" if is_file else "given"
        seen.add(Fact("path", resolve(text, folder), place, how), firm=is_file)
    else:
        seen.given.add(text)
