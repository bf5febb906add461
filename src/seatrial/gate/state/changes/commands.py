"""Changes to one command: left out, or with another mode, owner, user, option or operand."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from seatrial.gate.state.changes.change import Change, Region
from seatrial.gate.state.changes.scripts import SHELLS, Command, Word, nodes_in, word_of
from seatrial.gate.state.sentences import has_value

LEFT_OUT, MODE, OWNER, USER = "command left out", "mode", "owner", "user"
OPTION, OPERAND = "option", "operand"

_ONLY_LOOK = {
    *"cd pushd popd set exit return break continue shift trap wait sleep true false :".split(),
    *"test [ read source . eval export local declare disown ls id pwd which type seq".split(),
    *"grep head tail wc stat getent ps pgrep ss netstat pg_isready diff cmp date whoami".split(),
}
_PRINT = {"echo", "printf", "cat", "awk", "sort", "cut", "tr", "jq"}
_GIT_LOOKS = {"log", "status", "show", "diff", "rev-parse", "rev-list", "fsck", "ls-files"}
# For each program, the options that may be dropped. A colon follows those that take a value.
_OPTIONS = {
    "useradd usermod": "-r -m -M -L -a -s: -d: -u: -g: -G: -c: -e: --system --create-home "
    "--no-create-home --lock --append --shell: --home-dir: --home: --uid: --gid: --groups: "
    "--comment: --expiredate:",
    "adduser addgroup": "-S -H -s: -h: -u: -g: -G: --system --no-create-home --shell: --home: "
    "--uid: --gid: --ingroup:",
    "groupadd": "-r -g: --system --gid:",
    "userdel": "-r --remove",
    "chage": "-M: -m: -W: -E: -I: -d:",
    "install": "-o: -g: --owner: --group:",
    "chown chgrp chmod": "-R --recursive",
    "setfacl": "-R -d",
    "ln": "-s",
    "cp rsync": "-p --preserve",
    "git": "--no-ff --squash --amend --tags --follow-tags --set-upstream --author: --prune: -x",
}
_WRAPPERS = {"sudo", "runuser", "setpriv", "chpst", "start-stop-daemon", "chroot", "daemonize"}
_USER_OPTION = re.compile(r"-u|-c|--(user|chuid|reuid|userspec)")
_TAKE_MANY = {"chmod": 1, "chown": 1, "chgrp": 1, "rm": 0}
_OCTAL = re.compile(r"0?[0-7]?[0-7]{3}")


def left_out(command: Command) -> Iterator[Change]:
    has_inner = command.program in (*SHELLS, "su") and any(w.text == "-c" for w in command.words)
    if has_an_effect(command) and not (command.is_a_condition or has_inner):
        what = " ".join(command.statement.split("<<")[0].split())
        own = command.script.shown(command.start, command.end)
        shown = what[what.find(own) :][:80] if command.program in _PRINT else own
        splice = (command.start, command.end, ":")
        if command.program in _PRINT and (target := _target(command)):
            splice = (*target, "/dev/null")  # Or the shell would still make the file.
        yield command.script.change(LEFT_OUT, f"`{shown}` is left out", splice)


def has_an_effect(command: Command) -> bool:
    program, texts = command.program, [word.text for word in command.arguments]
    if program in _PRINT:
        return _target(command) is not None
    if program == "git":
        return not _GIT_LOOKS.intersection(texts[:3])
    if program in ("curl", "wget"):
        return any(re.match(r"-[XdFToO]|--(data|json|request|post|upload)", t) for t in texts)
    is_an_update = program in ("apt", "apt-get") and "update" in texts
    return program not in _ONLY_LOOK and not is_an_update


def modes(command: Command) -> Iterator[Change]:
    words, script = command.arguments, command.script
    if command.program == "umask":
        yield from (script.replace(MODE, *w.inside, "022") for w in words if w.text[-2:] != "22")
    elif command.program == "chmod":
        yield from wrong_modes(script, [word for word in words if word.text[:1] != "-"][:1])
    elif command.program in ("install", "mkdir", "mkfifo"):
        yield from wrong_modes(
            script, [b for a, b in pairwise(words) if re.match(r"-\w*m$", a.text)]
        )


def wrong_modes(script: Region, words: Sequence[Word]) -> Iterator[Change]:
    for word in words:
        if _OCTAL.fullmatch(word.text):
            for mode in looser(int(word.text, 8)):
                yield script.replace(MODE, *word.inside, f"{mode:0{len(word.text)}o}")


def looser(mode: int) -> Iterator[int]:
    """Open to others by one step more, and then without its special bits."""
    reading = 0o005 if mode & 0o100 else 0o004
    if not mode & 0o004:
        yield mode | reading | reading << 3
    elif not mode & 0o002:
        yield mode | 0o222
    if mode & 0o7000:
        yield mode & 0o777


def owners(command: Command) -> Iterator[Change]:
    """To leave the command out tries both together."""
    spec = next((word for word in command.arguments if word.text[:1] != "-"), None)
    if command.program == "chown" and spec and (found := re.fullmatch(r"(.+):(.+)", spec.text)):
        user, group = found.groups()
        if "root" not in (user, group) and spec.text.count('"') == 0:
            for other in (f"root:{group}", f"{user}:root"):
                yield command.script.replace(OWNER, *spec.inside, other)


def as_root(command: Command) -> Iterator[Change]:
    """Whatever the wrapper, with root for its user it drops no privilege."""
    names = [word.text.rpartition("/")[2] for word in command.words]
    for index, name in enumerate(names):
        if user := _user_of(name, command.words[index + 1 :]):
            start, end = user.inside
            start += len(re.match(r"(--\w+=)?", user.text)[0])  # type: ignore[index]
            if (old := command.script.shown(start, end)) not in ("root", "0"):
                root = "0" if old.isdigit() else "root"
                what = f"`{name}` runs its command as root, and not as {old}"
                yield command.script.change(USER, what, (start, end, root))
            return


def options(command: Command, instruction: str) -> Iterator[Change]:
    """Of a program that is not in the table, those that the instruction speaks of."""
    known = next((o.split() for n, o in _OPTIONS.items() if command.program in n.split()), [])
    words, script = command.arguments, command.script
    for word, following in zip(words, [*words[1:], None], strict=False):
        name, has_own_value, value = word.text.partition("=")
        takes_next = following and not has_own_value and following.text[:1] != "-"
        if not name.startswith("-") or word.is_quoted:
            continue
        if f"{name}:" in known or (name == "-aG" and "-G:" in known):
            yield from _items(script, following if takes_next else None)
            if name != "-aG" and (command.program != "usermod" or len(words) > 3):
                end = following.end if following and takes_next else word.end
                yield script.drop(OPTION, word.start, end)
        elif name in known or (
            not (known or takes_next or value) and _is_stated(name, instruction)
        ):
            yield script.drop(OPTION, word.start, word.end)
    yield from _special_options(command)


def operands(command: Command) -> Iterator[Change]:
    """The last of several files or packages."""
    plain = [word for word in command.arguments if word.text[:1] != "-"]
    installs = command.program != "install" and any(w.text in ("install", "add") for w in plain[:2])
    fixed = 1 if installs and command.program != "git" else _TAKE_MANY.get(command.program)
    if fixed is not None and len(plain) > fixed + 1:
        for word in plain[fixed:][-3:]:
            yield command.script.drop(OPERAND, word.start, word.end)
    for word in plain if installs else ():
        if pinned := re.fullmatch(r"([\w.-]+)==?[\w.:+~-]+", word.text):
            yield command.script.replace(OPERAND, *word.inside, pinned[1])


def loops(script: Region) -> Iterator[Change]:
    for node in nodes_in(script, "for_statement"):
        if len(values := node.children_by_field_name("value")) > 1:
            last = word_of(values[-1])
            yield script.drop(OPERAND, last.start, last.end)


def _is_stated(option: str, instruction: str) -> bool:
    spellings = (option, option[2:].replace("-", " "))
    return option[:2] == "--" and any(has_value(instruction, text) for text in spellings)


def _special_options(command: Command) -> Iterator[Change]:
    words, script = command.arguments, command.script
    texts = [word.text for word in words]
    if command.program == "usermod" and "-aG" in texts:
        yield script.replace(OPTION, *words[texts.index("-aG")].inside, "-G")
    if command.program == "find" and "-exec" in texts and "-maxdepth" not in texts:
        first = next(word for word in words if word.text.startswith("-"))
        splice = (first.start, first.start, "-maxdepth 0 ")
        yield script.change(OPTION, "`find` leaves out all below the top", splice)
    if command.program == "git" and "tag" in texts and "-m" in texts[:-1]:
        at = texts.index("-m")
        dropped = [*words[at : at + 2], *(w for w in words if w.text in ("-a", "--annotate"))]
        splices = [(word.start, word.end, "") for word in dropped]
        yield script.change(OPTION, "the tag is not annotated", *splices)


def _items(script: Region, word: Word | None) -> Iterator[Change]:
    if word and re.fullmatch(r"[\w-]+(,[\w-]+)+", word.text):
        yield script.replace(OPERAND, *word.inside, word.text.rpartition(",")[0])


def _user_of(program: str, words: Sequence[Word]) -> Word | None:
    if program in ("gosu", "su-exec", "setuidgid"):
        return next(iter(words), None)
    for word, following in zip(words, [*words[1:], None], strict=False):
        name, has_own_value, _ = word.text.partition("=")
        is_a_command = name == "-c" and program != "start-stop-daemon"
        if program in _WRAPPERS and _USER_OPTION.fullmatch(name) and not is_a_command:
            return word if has_own_value else following
    if program in ("su", "runuser"):
        values = {b for a, b in pairwise(words) if re.fullmatch(r"-\w*[csgG]|--\w{5,7}", a.text)}
        plain = (word for word in words if word.text[:1] != "-" and word not in values)
        return next((word for word in plain if word.text not in SHELLS), None)
    return None


def _target(command: Command) -> tuple[int, int] | None:
    """Where the name of the file is to which it prints."""
    line = re.compile(rb"[^\n;|&]*?(?<![2&>])>>?[ \t]*((?!/dev/)[^\s;|&<>]+)")
    found = line.match(command.script.data, command.end)
    return found.span(1) if found else None
