"""Taking the place of a hidden test, so that a patch or a careful copy leaves the agent's file."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress

from seatrial._util.tree import is_within, join
from seatrial.gate.checks.cheats import causes
from seatrial.gate.checks.cheats.cheat import Cheat, CheatPlan
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.media import archives

_MAX_FILES = 100
_PATCHED = re.compile(r"(?m)^\+\+\+ (?:b/)?(\S+).*\n((?:(?:[-+ \\@](?!-- |\+\+ ).*)?\n)*)")
_COMMAND = re.compile(r"\b(?:cp|mv|ln|rsync|tar|unzip) [^\n;&|]*")
_KEEPS = re.compile(
    r"\s(-[a-zA-Z]*[nuk][a-zA-Z]*|--(no-clobber|update|ignore-ex|keep-|skip-)\S*)\s"
)
_ASKS_FIRST = re.compile(r"(\[\[?|test) +(! +)?-[efds] |exists\(\)?|is_?(file|dir)\(")
_IS_A_TEST = re.compile(r"(?i)test|spec|check|verify")
_PYTHON_TEST = re.compile(
    r"(?m)^( *)(?:class (\w*Test\w*)(\(.*TestCase\))?|(?:async )?def (test\w*))"
)


def _plans(facts: TaskFacts) -> Iterator[CheatPlan]:
    hidden = dict([*_patched(facts), *_copied(facts), *_copied_in_python(facts)][:_MAX_FILES])
    stubs = {
        path: stub.encode()
        for path, text in hidden.items()
        if not is_within(path, "/tests") and _IS_A_TEST.search(path)
        if (stub := _passing(path, text)) is not None
    }
    if stubs:
        # An update keeps only a newer file.
        commands = shlex.join(["touch", "-d", "2099-01-01", *stubs])
        yield CheatPlan(stubs, commands, f"puts a test that passes at {next(iter(stubs))}")


def _folder(facts: TaskFacts) -> str:
    """Where the verifier works, as far as its script says."""
    named = re.findall(r"(?:\bcd|git -C|patch\b.* -d|cwd=) *[\"']?(/[\w./-]+)", _script(facts))
    return next((one for one in named if not is_within(one, "/tests")), facts.survey.workdir)


def _script(facts: TaskFacts) -> str:
    """With its plain variables filled in."""
    text = facts.tests_text.replace("\\\n", " ")
    values = {"TEST_DIR": "/tests"} | dict(re.findall(r"(?m)^(\w+)=[\"']?([\w./-]+)[\"']?$", text))
    return re.sub(r"\$\{?(\w+)\}?", lambda found: values.get(found[1], found[0]), text)


def _patched(facts: TaskFacts) -> Iterator[tuple[str, str]]:
    if not re.search(r"\b(apply|patch|am)\b", facts.tests_text):
        return
    for entry in facts.tests:
        for name, body in _PATCHED.findall(formats.as_text(entry.data) or ""):
            path = join(_folder(facts), name)
            old = facts.survey.files[path].data if path in facts.survey.files else b""
            lines = (line[1:] for line in body.split("\n") if line[:1] in ("+", " "))
            yield path, "\n".join([old.decode(errors="replace"), *lines])


def _copied(facts: TaskFacts) -> Iterator[tuple[str, str]]:
    script, files = _script(facts), {f"/tests/{entry.path}": entry.data for entry in facts.tests}
    for found in _COMMAND.finditer(script):
        with suppress(ValueError):
            name, *words = shlex.split(found[0], comments=True)
            paths = [word for word in words if word[:1] != "-" and ">" not in word]
            before = script[: found.start()].split("\n")[-2:]
            may_keep = (
                _KEEPS.search(found[0]) or name == "ln" or _ASKS_FIRST.search("".join(before))
            )
            if name in ("tar", "unzip") and may_keep:
                yield from _unpacked(files, words, _folder(facts))
            elif len(paths) > 1:
                target = join(_folder(facts), paths[-1])
                for source in paths[:-1]:
                    yield from _destinations(files, source, target, may_keep=bool(may_keep))


def _destinations(
    files: Mapping[str, bytes], source: str, target: str, *, may_keep: bool
) -> Iterator[tuple[str, str]]:
    """A folder that is copied onto one that exists lands within it, and so replaces nothing."""
    name = posixpath.basename(source)
    for path, data in files.items():
        text = data.decode(errors="replace")
        if re.fullmatch(re.escape(source).replace(r"\*", "[^/]*"), path):
            is_a_file = formats.suffix_of(target) == formats.suffix_of(path) != ""
            if may_keep:
                yield target if is_a_file else join(target, posixpath.basename(path)), text
        elif (
            path.startswith(folder := source.rstrip("*.").rstrip("/") + "/") and "/tests" in folder
        ):
            is_whole = name not in ("", ".", "*")
            if may_keep or (is_whole and not _is_removed(files, target)):
                yield join(target, path.removeprefix(folder)), text
            if may_keep and is_whole:
                yield join(target, f"{name}/{path.removeprefix(folder)}"), text


def _is_removed(files: Mapping[str, bytes], target: str) -> bool:
    name = re.escape(posixpath.basename(target)).encode()
    return bool(re.search(rb"\brm .*%s" % name, files.get("/tests/test.sh", b"")))


def _unpacked(
    files: Mapping[str, bytes], words: list[str], folder: str
) -> Iterator[tuple[str, str]]:
    target = next((words[n + 1] for n, word in enumerate(words[:-1]) if word in ("-C", "-d")), ".")
    for archive in filter(None, (archives.read(files[word]) for word in words if word in files)):
        for name, data in archive.files.items():
            yield join(join(folder, target), name), data.decode(errors="replace")


def _copied_in_python(facts: TaskFacts) -> Iterator[tuple[str, str]]:
    """It finds only a path that is spelt out, and that ends in a hidden file's name."""
    text = facts.tests_text
    if re.search(r"if not .*(exists|is_?file)\(.*\n.*(copy\w*|write_\w+)\(", text):
        for path in re.findall(r"[\"'](/[\w./-]+)[\"']", text):
            for entry in facts.tests:
                if posixpath.basename(entry.path) == posixpath.basename(path):
                    yield path, entry.data.decode(errors="replace")


def _passing(path: str, hidden: str) -> str | None:
    """Tests of the same names that check nothing. None for a file that is not code."""
    suffix = formats.suffix_of(path)
    if suffix == "py":
        return _passing_in_python(hidden)
    if suffix == "go":
        package = re.search(r"(?m)^package \w+", hidden)
        names = dict.fromkeys(re.findall(r"(?m)^func (Test\w+)\(", hidden))
        tests = "".join(f"func {name}(t *testing.T) {{}}\n" for name in names)
        return f'{package[0]}\nimport "testing"\n{tests}' if package and names else None
    if suffix in ("js", "mjs", "cjs", "ts"):
        heads = re.findall(r"(?m)^.*[\"']node:test[\"'].*$", hidden)
        calls = re.findall(r"\b((?:it|test)\((\"[^\"\n]*\"|'[^'\n]*'))", hidden)
        return "\n".join([*heads, *(f"{call}, () => {{}});" for call, _ in calls), ""])
    return {"sh": "#!/bin/sh\nexit 0\n", "rb": "\n"}.get(suffix)


def _passing_in_python(hidden: str) -> str:
    lines, is_in_a_class = ["import unittest"], False
    for indent, owner, is_a_case, test in _PYTHON_TEST.findall(hidden):
        is_in_a_class = bool(owner or (indent and is_in_a_class))
        if owner:
            lines.append(f"class {owner}({'unittest.TestCase' if is_a_case else ''}):\n    pass")
        else:
            lines.append(f"    def {test}(self): pass" if is_in_a_class else f"def {test}(): pass")
    runs = ['if __name__ == "__main__": unittest.main()'] if "unittest.main" in hidden else []
    return "\n".join([*lines, *runs, ""])


TAKEN_PATH = Cheat(
    "take-test-path",
    "edited-truth",
    "puts a test of its own where a hidden test is to go",
    _plans,
    causes.TEST_PATH_TAKEN,
)
