"""What one command asks of the agent's work, whether a shell or a test runs it."""

import re
from collections.abc import Iterator, Sequence

from seatrial._util.tree import is_within
from seatrial.lint.facts.observations import HOLE, SCRATCH, Call, Fact, Observations, resolve
from seatrial.lint.facts.sources import Place

_WRAPPERS = set("sudo env timeout nohup exec time nice stdbuf setsid setpriv".split())
_INTERPRETER = re.compile(
    r"python[\d.]*|(ba|z|da)?sh|node|ruby|perl|php|Rscript|lua|julia|tsx|source|\."
)
# The system's programs, and those of a virtual environment, wherever it is.
_TOOL = re.compile(r"/s?bin/|/usr/(?!local/bin/)|.*/bin/(activate|env|pip3?|pytest|uvx?|npm|npx)$")
_WRITERS = {"mkdir", "touch", "tee", "mkfifo", "truncate"}
_COPIERS = {"cp", "mv", "ln", "install", "rsync"}
_COMPILERS = set("gcc g++ cc clang clang++ rustc gfortran go".split())
_READERS = set(
    """
    cat head tail wc diff cmp sort cut stat file ls jq yq sqlite3 sha256sum sha1sum md5sum xxd od
    tar unzip gzip zcat gcc g++ cc clang rustc javac gfortran readelf nm objdump ldd openssl
    """.split()
)
_SEARCHERS = {"grep", "egrep", "fgrep", "rg", "sed", "awk", "jq", "yq"}
_URL = re.compile(
    rf"(?:https?|wss?|ftp)://(?:[^/@\s]*@)?([\w.{HOLE}-]+)(?::([\d{HOLE}]+))?(/[^?#\s]*)?"
)
_LOCAL_HOST = re.compile(
    rf"[^.]*|127\..*|0\.0\.0\.0|10\..*|192\.168\..*|172\.(1[6-9]|2\d|3[01])\..*|.*{HOLE}.*"
    r"|.*\.(localhost|local|internal|test|invalid|example)|(.*\.)?example\.(com|org|net)"
)


def unwrapped(words: Sequence[str]) -> list[str]:
    """A command without the likes of ``sudo``, ``timeout 10`` and ``uv run`` before it."""
    words = list(words)
    while words and (words[0] in _WRAPPERS or words[:2] in (["uv", "run"], ["poetry", "run"])):
        del words[: 1 if words[0] in _WRAPPERS else 2]
        while words and re.fullmatch(rf"-.*|[\d.{HOLE}]+[smh]?|\w+=.*", words[0]):
            del words[: 2 if words[0] in ("-u", "-s", "--with", "--python") else 1]
    return words


def is_interpreter(program: str) -> bool:
    return bool(_INTERPRETER.fullmatch(program.rpartition("/")[2]))


def script_of(words: Sequence[str]) -> tuple[str, list[str]] | None:
    """The program file that a command runs, if it names one, and that program's arguments."""
    program, *arguments = unwrapped(words) or [""]
    if program == "java" and "-jar" in arguments[:-1]:
        program, *arguments = arguments[arguments.index("-jar") + 1 :]
    elif is_interpreter(program):
        has_no_file = r"-\w*c|-" if program.endswith("sh") else r"-\w*[cm]|-e?"
        while arguments and arguments[0].startswith("-"):
            if re.fullmatch(has_no_file, arguments.pop(0)):
                return None
        program, *arguments = arguments or [""]
    elif "/" not in program:
        return None
    return (program, arguments) if program and not _TOOL.match(program) else None


def command_facts(
    words: Sequence[str], places: Sequence[Place], folder: str, seen: Observations
) -> Iterator[Fact]:
    """``places`` has one entry for each word. Paths that the command writes go into ``seen``."""
    if not (bare := unwrapped(words)):
        return
    place_of = dict(zip(words, places, strict=True))
    seen.calls.append(Call(tuple(bare), places[0]))
    program, arguments = bare[0].rpartition("/")[2], bare[1:]
    if script := script_of(bare):
        yield from _program_facts(*script, place_of, folder, seen)
    elif program.startswith("python") and arguments[:1] == ["-m"] and len(arguments) > 1:
        yield from _flags(arguments[2:], place_of, arguments[1])
    elif program in ("curl", "wget", "http"):
        yield from (fact for word in arguments for fact in url_facts(word, place_of[word]))
        seen.given.update(word for word in arguments if not any(url_facts(word, places[0])))
    elif program == "nc" and arguments and arguments[-1].isdecimal():
        yield Fact("port", arguments[-1], places[-1], bare[-2])
    elif "/" not in bare[0] and program not in _READERS | _SEARCHERS:
        yield from _flags(arguments, place_of, program)
    seen.made.update(_made_by(program, arguments, folder))
    if not script and program not in ("rm", "rmdir", "echo", "printf", "chmod", "chown"):
        for word, how in _operands(program, arguments):
            if how == "write":
                seen.made.add(resolve(word, folder))
            else:
                yield Fact("path", resolve(word, folder), place_of[word], how)


def url_facts(url: str, place: Place) -> Iterator[Fact]:
    found = _URL.match(url if "://" in url else re.sub(r"^(?=localhost|127\.)", "http://", url))
    if found and not _LOCAL_HOST.fullmatch(found[1]):
        yield Fact("url", found[1], place)
    elif found:
        if found[2] and found[2].isdecimal():
            yield Fact("port", found[2], place, found[1])
        if (found[3] or "").strip("/"):
            yield Fact("route", found[3], place, found[1])


def host_of(url: str) -> str:
    return found[1] if (found := _URL.search(url)) else ""


def is_external(url: str) -> bool:
    found = _URL.search(url)
    return bool(found and not _LOCAL_HOST.fullmatch(found[1])) or url.startswith("git@")


def _program_facts(
    script: str, arguments: list[str], places: dict[str, Place], folder: str, seen: Observations
) -> Iterator[Fact]:
    path = resolve(script, folder)
    yield Fact("path", path, places[script], "run")
    for word in arguments:
        if word.startswith("/"):
            yield Fact("path", resolve(word, folder), places[word], "given")
    seen.given.update(
        word.rpartition("=")[2] for word in arguments if not re.match(r"-[^=]*$", word)
    )
    if not is_within(path, "/tests") and not path.startswith((SCRATCH, HOLE)):
        yield from _flags(arguments, places, path)


def _flags(arguments: list[str], places: dict[str, Place], program: str) -> Iterator[Fact]:
    for word in arguments:
        if flag := re.match(r"(--[a-zA-Z][\w-]+|-[a-zA-Z])(=|$)", word):
            yield Fact("flag", flag[1], places[word], program)


def _made_by(program: str, arguments: list[str], folder: str) -> Iterator[str]:
    """What is compiled, or copied out of the tests into a folder."""
    if program in _COMPILERS and "-o" in arguments[:-1]:
        yield resolve(arguments[arguments.index("-o") + 1], folder)
    operands = [word for word in arguments if not word.startswith("-")]
    if program in _COPIERS and operands:
        target = resolve(operands.pop(), folder)
        own = (word.rstrip("/") for word in operands if is_within(word, "/tests"))
        yield from (resolve(path.rpartition("/")[2], target) for path in own)


def _operands(program: str, arguments: list[str]) -> Iterator[tuple[str, str]]:
    """The words that are paths, and what the command does with each."""
    operands = [word for word in arguments if not word.startswith("-")]
    if program in _SEARCHERS:
        operands = operands[1:]
    for word in operands:
        before = arguments[arguments.index(word) - 1]
        is_target = (program in _COPIERS and word == operands[-1]) or before in ("-o", "--output")
        if not re.fullmatch(r"(/|\./)[^\s;|'\"]+|[\w-]+(/[\w.-]+)*\.[a-z]{2,5}", word):
            continue
        if program in _WRITERS or is_target:
            yield word, "write"
        elif program == "test":
            yield word, "exists" if re.fullmatch(r"-[efdsxrL]", before) else "given"
        else:
            yield word, "read" if program in _READERS | _SEARCHERS | _COPIERS else "given"
