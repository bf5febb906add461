"""Other means to the same end: another language, another shell, and XML in another layout."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from seatrial.gate.checks.variants.demand import Demand, Seeker, agent_name, but
from seatrial.gate.checks.variants.kinds.data import Found, in_form, listed
from seatrial.gate.checks.variants.texts import TaskTexts
from seatrial.gate.experiments.afresh import solved_afresh
from seatrial.gate.experiments.alterations import altered

_ANY_LANGUAGE = r"\b(any|whichever|whatever) (\w+ )?language|language (of your|is up to|you)"
_DECLARATION = re.compile(r"\A<\?xml[^>]*\?>\s*")
_REFUSING_SHELLS = r"(?:/usr)?/s?bin/(nologin|false)\b"


@Seeker
def language(texts: TaskTexts) -> Iterator[Demand]:
    """A shell script that starts Python stands for a program in any other language."""
    allowed_by = texts.says(_ANY_LANGUAGE)
    for file in (file for file in texts.programs if allowed_by and file.kind == "python"):
        name = re.escape(posixpath.basename(file.path))
        if "." in name or not texts.tests_do(rf"(python[\d.]*|sys\.executable)\W+[\w/]*{name}\b"):
            continue
        script = f'#!/bin/sh\nexec python3 -c {shlex.quote(file.text)} "$@"\n'
        about, writes = but("as a shell script"), {file.path: script.encode()}
        if attempt := altered(texts.facts, agent_name("language"), about, writes):
            yield Demand(
                "language",
                attempt,
                f"The tests run {file.path} with Python, so it fails in any other language.",
                f"`{file.path}` must be written in Python.",
                allowed_by=allowed_by,
            )


@Seeker
def refusing_shell(texts: TaskTexts) -> Iterator[Demand]:
    """Both `nologin` and `false` keep an account from logging in."""
    found = re.search(_REFUSING_SHELLS, "\n".join(texts.solution.values()))
    if not found or not texts.tests_have(found[1]) or texts.says(rf"/{found[1]}|\bnologin"):
        return
    other = "/bin/false" if found[1] == "nologin" else "/usr/sbin/nologin"
    sources = {p: text.replace(found[0], other).encode() for p, text in texts.solution.items()}
    name, about = agent_name("shell", found[1]), but(f"with the shell {other}")
    yield Demand(
        "unstated-value",
        solved_afresh(texts.facts, name, about, sources),
        f"The tests demand the shell {found[0]}: {other}, which also refuses a login, fails.",
        f"Use the shell `{found[0]}`.",
        found[0],
        status="fail",
        allowed_by=texts.says(r"log.?ins?\b"),
    )


@Seeker
def xml_declaration(texts: TaskTexts) -> Found:
    """Text in UTF-8 means the same with it and without."""
    made = (file for file in texts.work if file.before is None and file.path.endswith(".xml"))
    writes = {
        file.path: _DECLARATION.sub("", file.text).encode()
        for file in made
        if _DECLARATION.match(file.text)
    }
    yield from in_form(
        texts,
        "xml-declaration",
        writes,
        "its XML has no declaration",
        sentence=f"Start {listed(writes)} with an XML declaration.",
        fixed_by=r"declaration|prolog|<\?xml|\bencod",
    )
