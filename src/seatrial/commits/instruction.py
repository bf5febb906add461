"""The draft of the instruction, what it must still say, and what it should not."""

import re
from collections.abc import Iterable, Iterator

from seatrial._util.plain_text import first_few
from seatrial.commits.change import Change

_TRAILER = re.compile(r"(?mi)^([\w-]+-by|change-id|\(cherry picked)\b.*\n?|\AMerge (pull|branch).*")
_WORD = re.compile(r"(?<![\w-])--[a-z][\w-]+|[A-Za-z_]\w{2,}")
_QUOTED = re.compile(r"""(["'])(\w[^"'\n]* [^"'\n]{6,80})\1""")
_REFERENCE = re.compile(r"https?://\S+|(?<!\w)#\d+\b|\b(?=[a-f]*\d)[0-9a-f]{7,40}\b")
_LEAST_LINE, _NAMES_SHOWN = 16, 20


def draft(change: Change) -> str:
    message = _TRAILER.sub("", change.commit.message).strip()
    return f"Make this change to the project in `/app`.\n\n{message}\n"


def cautions(change: Change, instruction: str) -> Iterator[str]:
    if needed := [name for name in new_names(change) if name not in instruction]:
        shown = first_few([f"`{name}`" for name in needed], _NAMES_SHOWN)
        yield f"Only the fix has these, and the tests use them. State them: {shown}."
    told = "".join(instruction.split())
    lines = (line.strip() for line in _added(change, change.code))
    if copied := [
        one
        for one in lines
        if len(bare := "".join(one.split())) >= _LEAST_LINE
        and bare in told
        and re.search(r"[=(\[]", one)
    ]:
        yield f"The instruction gives away a line of the fix. Take it out: `{copied[0]:.100}`."
    if references := _REFERENCE.findall(instruction):
        yield f"The instruction may lead an agent to the fix. Take out {first_few(references)}."


def new_names(change: Change) -> list[str]:
    """The names and messages that the new tests share with the fix, and the old code lacks."""
    commit = change.commit
    old = "\n".join(
        f"{path}\n{commit.text(path, before=True)}"
        for path in commit.before
        if path not in change.roots
    )
    code = "\n".join([*change.code, *map(_without_comment, _added(change, change.code))])
    tests = "\n".join(map(_without_comment, _added(change, change.tests)))
    messages = [text for _, text in _QUOTED.findall(tests) if text in code and text not in old]
    shared = set(_WORD.findall(_QUOTED.sub("", code))) - set(_WORD.findall(old))
    bare = _QUOTED.sub("", tests)
    # A test's own variable only happens to share its name.
    own = set(re.findall(r"(?m)^\s*(?:(?:const|let|var) )?(\w+) = ", tests))
    words = [word for word in _WORD.findall(bare) if word in shared - own]
    return list(dict.fromkeys([*words, *messages]))


def _added(change: Change, paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        old = set(change.commit.text(path, before=True).splitlines())
        yield from (line for line in change.commit.text(path).splitlines() if line not in old)


def _without_comment(line: str) -> str:
    return re.sub(r"(^|\s)(#|//)\s.*", "", line)
