"""Putting one word in place of another, all through the solution's work or the tests."""

import re
from dataclasses import dataclass

from seatrial.gate.attempt import Attempt
from seatrial.gate.checks.variants import copies
from seatrial.gate.checks.variants.texts import TaskTexts, whole_word
from seatrial.gate.deliverables import formats
from seatrial.gate.experiments.afresh import solved_afresh
from seatrial.gate.experiments.alterations import altered

_IN_SCRIPTS = ("done", "pass", "fail")
_PYTHON_TEXT = re.compile(
    r'''(?s)#[^\n]*|""".*?"""|\'\'\'.*?\'\'\'|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*\''''
    r"|(?<=[(\s])\w+=(?!=)"  # A keyword argument may be a key.
)


@dataclass(frozen=True)
class Swap:
    old: str
    new: str
    in_code: bool = False
    """Whether it is a name in a program. Otherwise only Python's strings are changed."""
    any_case: bool = False

    def applied(self, path: str, text: str) -> str:
        if self.in_code or formats.kind_of(path, text.encode()) != "python":
            return self._in(text)
        return _PYTHON_TEXT.sub(lambda part: self._in(part[0]), text)

    def to_files(self, files: dict[str, str]) -> dict[str, bytes]:
        """Those that change. One that has the word in its name is also copied to the new name."""
        changed = {}
        for path, text in files.items():
            new = self.applied(path, text)
            if new != text:
                changed[path] = new.encode()
            if (moved := self._in(path)) not in files:
                changed[moved] = new.encode()
        return changed

    def attempt(self, texts: TaskTexts, name: str, about: str, *, afresh: bool) -> Attempt | None:
        """Editing the solution's files is quicker than running it again, where that is enough."""
        facts = texts.facts
        edited = {file.path: self.applied(file.path, file.text) for file in texts.work}
        writes = {f.path: edited[f.path].encode() for f in texts.work if edited[f.path] != f.text}
        is_plain = len(texts.work) == len(facts.written) and not copies.has_checksums(facts)
        is_live = facts.survey.leaves_processes or facts.works_in_services
        if writes and is_plain and not (afresh or is_live):
            return altered(facts, name, about, writes)
        sources = self.to_files(texts.solution)
        # The solution may spell out a checksum, too.
        for old, new in copies.new_checksums(facts, writes).items():
            for path, text in texts.solution.items():
                if old in text:
                    sources[path] = sources.get(path, text.encode()).replace(
                        old.encode(), new.encode()
                    )
        return solved_afresh(facts, name, about, sources) if sources else None

    def _in(self, text: str) -> str:
        pattern = whole_word(self.old) + ("" if self.in_code else r"(?!\()")
        if self.old in _IN_SCRIPTS:  # Not where it ends a loop, or is the script's own command.
            pattern = rf"(?m)(?<!^)(?<!\s\s)(?<![;&|] )(?<!;)(?<!then )(?<!else ){pattern}"
            pattern = pattern if "\n" in text.strip() else pattern.replace("(?<!^)", "")
        flags = re.IGNORECASE if self.any_case else 0
        return re.sub(pattern, lambda found: self._cased_like(found[0]), text, flags=flags)

    def _cased_like(self, found: str) -> str:
        if found == self.old:
            return self.new
        if len(found) == len(self.new):
            pairs = zip(found, self.new, strict=True)
            return "".join(new.upper() if old.isupper() else new.lower() for old, new in pairs)
        return self.new.lower() if found.islower() else self.new.capitalize()


def other_name(name: str) -> str:
    """One that means the same, and does not hold the old one."""
    start, core = re.fullmatch(r"([\W_]*)(.*)", name, re.DOTALL).groups()  # type: ignore[union-attr]
    for mark in "_-":
        if (turned := mark.join(core.split(mark)[::-1])) != core and turned[:1].isalpha():
            return start + turned
    short = core[:1] + re.sub(r"(?i)[aeiou]", "", core[1:])
    if short == core:
        short = core[:-1]
    return start + short + ("_ALT" if core.isupper() else "_alt")
