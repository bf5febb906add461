"""Demands on a program's text, and not on what it does: a search for one method, and its size."""

import ast
import re
import shlex
from collections.abc import Iterator
from itertools import islice

from seatrial.gate.checks.variants import copies
from seatrial.gate.checks.variants.demand import Demand, Seeker, agent_name, but
from seatrial.gate.checks.variants.kinds.words import MOST
from seatrial.gate.checks.variants.swap import Swap
from seatrial.gate.checks.variants.texts import TaskTexts, whole_word
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable, mentions
from seatrial.gate.experiments.alterations import after_solution, altered

_STAND_IN = "ANOTHER_WAY"
_SYNTAX = {"def", "import", "from", "class", "function", "return", "main", "bin", "usr", "env"}
_SYNTAX |= {"python", "python3", "bash", "print", "self"}
_ASKS_FOR_A_METHOD = (
    r"\b(use|uses|using|via|by means of|based on|refactor|replace|instead of|rather than|migrat\w+"
    r"|idiom\w*|recursi\w+|vectori[sz]\w+|parallel\w*|concurren\w+|async\w*|annotat\w+)\b"
)
_LIMITS_SIZE = (
    r"\b(lines|bytes|characters|chars|[km]i?b|tokens|size|short\w*|concise|minimal|compact|golf"
    r"|small\w*|brief|one-liner|words|quine|comments?|length|wc|gzip|\d+k)\b"
)
_SIZES = r"\blen\(|size|\bwc\b|count|(?i:lines|long|large|big)"
_LARGEST_PADDING = 100_000


@Seeker
def methods(texts: TaskTexts) -> Iterator[Demand]:
    asked = texts.says(_ASKS_FOR_A_METHOD)
    for text, program in islice(dict(_searched_for(texts)).items(), MOST // 2):
        hidden, swap = _without_text(program, text)
        writes = copies.mended(texts.facts, {program.path: hidden.encode()}) if hidden else None
        about = but(f'{program.path} does the same without the text "{text}"')
        name = agent_name("source-search", text)
        if attempt := writes and after_solution(texts.facts, name, about, writes):
            yield Demand(
                "source-search",
                attempt,
                f'The tests search {program.path} for "{text}", which is never asked for: '
                "a program that does the same without that text fails.",
                f"`{program.path}` must use `{text}`.",
                text,
                status="review" if asked else "fail",
                swap=swap,
            )


def _searched_for(texts: TaskTexts) -> Iterator[tuple[str, Deliverable]]:
    suspects = [hit.subject for hit in texts.suspects("source-search")]
    # Where lint cannot tell which file is read, a dotted name can only be code.
    dotted = [text for text in texts.expected if re.fullmatch(r"\w+(\.[A-Za-z_]\w+)+\(?", text)]
    for program in texts.programs:
        is_read = mentions(texts.facts.tests_text, program.path)
        code = re.sub(r""""[^"\n]*"|'[^'\n]*'|#.*""", "", program.text)
        for text in (*suspects, *(text for text in dotted if is_read and text in code)):
            words = set(re.findall(r"\w\w+", text)) - _SYNTAX
            is_new = text.encode() not in (program.before or b"") and not texts.in_starter(text)
            is_told = all(word.lower() in texts.stage.told.text.lower() for word in words)
            if re.search(whole_word(text), program.text) and is_new and not is_told:
                yield text, program


def _without_text(program: Deliverable, text: str) -> tuple[str, Swap]:
    """The same program, spelled so that a search does not find the text. And what it does find."""
    source, suffix = program.text, formats.suffix_of(program.path)
    swap = Swap(text, _STAND_IN, in_code=False)
    body, halves = source.replace(text, _STAND_IN), (text[:1], text[1:])
    shebang = source.partition("\n")[0] + "\n" if source.startswith("#!") else ""
    if program.kind == "python":
        restored = f"source.replace({_STAND_IN!r}, {halves[0]!r} + {halves[1]!r})"
        quote = next((q for q in ("'''", '"""') if q not in body), "")
        literal = f"r{quote}{body}\n{quote}" if quote else repr(body)
        return f"{shebang}source = {literal}\nexec(compile({restored}, __file__, 'exec'))\n", swap
    if suffix in ("sh", "bash") or "bash" in shebang:
        old = "".join(f"'{half}'" for half in halves) if "'" not in text else shlex.quote(text)
        hidden = (
            f'source={shlex.quote(body)}\nword={old}\neval "${{source//{_STAND_IN}/"$word"}}"\n'
        )
        return f"#!/bin/bash\n{hidden}", swap
    if not (letter := re.search(r"[A-Za-z](?=\w)", text)):
        return "", swap
    # These languages read an escape, or a spliced line, as if it were not there.
    if suffix in ("js", "mjs", "cjs", "ts", "java"):
        new = f"{text[: letter.start()]}\\u{ord(letter[0]):04x}{text[letter.end() :]}"
        return source.replace(text, new), Swap(text, new[letter.start() + 2 :])
    if suffix in ("c", "cc", "cpp", "h", "hpp"):
        new = f"{text[: letter.end()]}\\\n{text[letter.end() :]}"
        return source.replace(text, new), Swap(text, text[letter.end() :])
    return "", swap


@Seeker
def sizes(texts: TaskTexts) -> Iterator[Demand]:
    """Comments make a program longer, and a note a document, and neither is then less right."""
    if texts.says(_LIMITS_SIZE) or not (limit := max(_upper_limits(texts), default=0)):
        return
    writes = {}
    for program in (file for file in texts.programs if mentions(texts.facts.tests_text, file.path)):
        mark = "#" if program.kind in ("python", "shell") else formats.comment_mark(program.path)
        writes[program.path] = (f"{program.text.rstrip()}\n" + f"{mark} Note.\n" * limit).encode()
    for file in filter(_is_a_document, texts.work):
        writes[file.path] = (f"{file.text.rstrip()}\n" + "\nThat is all.\n" * limit).encode()
    mended = copies.mended(texts.facts, writes) if writes else None
    about = but("with many comments or notes")
    if attempt := mended and altered(texts.facts, agent_name("size"), about, mended):
        names = ", ".join(writes)
        message = f"The tests limit the size of {names}, and the instruction sets no limit."
        sentence = f"Keep `{names}` under the size that the tests allow, which is {limit}."
        yield Demand("size", attempt, message, sentence, checked_by=_SIZES)


def _is_a_document(file: Deliverable) -> bool:
    return file.is_prose or (file.before is None and file.path.endswith(".md"))


def _upper_limits(texts: TaskTexts) -> Iterator[int]:
    programs = {file.path for file in texts.work if file.is_program or _is_a_document(file)}
    for fact in texts.stage.seen.of("bound"):
        if fact.file in programs and "<" in fact.how and fact.value.isdecimal():
            yield min(int(fact.value), _LARGEST_PADDING)
    for node in texts.facts.nodes_of_tests():
        match node:
            case ast.Compare(left, [ast.Lt() | ast.LtE()], [ast.Constant(int(limit))]):
                if re.search(r"getsize|st_size", ast.unparse(left)):
                    yield min(limit, _LARGEST_PADDING)
    in_shell = r"(?:wc -[lcm]|stat -c ?%s)[^\n]*-l[te] +\"?(\d{1,5})\b"
    yield from map(int, re.findall(in_shell, texts.facts.tests_text))
