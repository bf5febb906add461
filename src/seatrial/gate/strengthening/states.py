"""Tests of a system's state, each as a condition for bash that asks no more than its sentence."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from seatrial.gate.state.differences import Difference
from seatrial.gate.state.facts import THERE
from seatrial.gate.state.sentences import has_value
from seatrial.gate.state.survivors import Survivor
from seatrial.results import bucket

_FIELDS = {"ID": 3, "home": 6, "shell": 7}
_FORMATS = {"owner": "%U", "group": "%G"}
_REFUSES_A_LOGIN = "nologin|false"


@dataclass(frozen=True)
class StateTest:
    text: str
    expected: str
    condition: str
    kills: tuple[str, ...]


def state_tests(survivors: Sequence[Survivor]) -> Iterator[StateTest]:
    """None for a setting, a process or a row, which right answers may have in other forms."""
    # Not by cause: one mode can be wrong in several of its bits, and a test looks at only some.
    for condition, alike in bucket(survivors, _condition_for).items():
        if condition and (breach := alike[0].breach):
            witness, kills = breach.difference.witness, tuple(one.change.id for one in alike)
            expected = {THERE: "yes", None: "no"}.get(breach.difference.expected, witness.expected)
            yield StateTest(witness.input, expected, condition, kills)


def _condition_for(survivor: Survivor) -> str | None:
    assert survivor.breach
    difference = survivor.breach.difference
    write = None if difference.fact.place else _CONDITIONS.get(difference.fact.kind)
    return write(difference, survivor.breach.sentence) if write else None


def _there(one: Difference, command: str) -> str:
    return f"{'' if one.expected else '! '}{command} >/dev/null"


def _prints(command: str, text: str | None) -> str:
    return f'[ "$({command})" = {shlex.quote(text or "")} ]'


def _account(one: Difference, sentence: str) -> str | None:
    name, aspect = shlex.quote(one.fact.subject), one.fact.aspect
    record = f"getent {'passwd' if one.fact.kind == 'user' else 'group'} {name}"
    if not aspect:
        return _there(one, record)
    if aspect == "password" and one.expected == "locked":
        return f"getent shadow {name} | cut -d: -f2 | grep -q '^[!*]'"
    if aspect == "primary group":
        return _prints(f"id -gn {name}", one.expected)
    if aspect not in _FIELDS:
        return None
    field = f"{record} | cut -d: -f{_FIELDS[aspect]}"
    if has_value(sentence, one.expected or ""):
        return _prints(field, one.expected)
    if aspect == "shell" and re.search(_REFUSES_A_LOGIN, one.expected or ""):
        return f"{field} | grep -Eq '{_REFUSES_A_LOGIN}'"
    return f'[ "$({field})" -lt 1000 ]' if aspect == "ID" else None


def _member(one: Difference, _: str) -> str:
    user, group = shlex.quote(one.fact.subject), shlex.quote(one.fact.aspect)
    return _there(one, f"id -nG {user} | tr ' ' '\\n' | grep -xF -- {group}")


def _file(one: Difference, _: str) -> str | None:
    path, aspect = shlex.quote(one.fact.subject), one.fact.aspect
    if not aspect:
        return _there(one, f"ls -d {path}")
    if aspect in _FORMATS:
        return _prints(f"stat -c {_FORMATS[aspect]} {path}", one.expected)
    if aspect == "mode":
        expected, got = int(one.expected or "0", 8), int(one.got or "0", 8)
        differing = expected ^ got
        # Where access is told in words, they say what others may do, and seldom the group.
        mask = differing & ~0o070 if differing & got & 0o007 else differing
        return f"(( (8#$(stat -c %a {path}) & 8#{mask:o}) == 8#{expected & mask:o} ))"
    if aspect == "type" and one.expected == "symbolic link":
        return f"[ -L {path} ]"
    return None


def _port(one: Difference, _: str) -> str | None:
    port = int(one.fact.subject)
    if not one.fact.aspect:
        return None
    on_all = f"cat /proc/net/tcp* | grep -Eq '^ *[0-9]+: 0+:{port:04X} [0:]+ 0A'"
    return f"! {on_all}" if (one.expected or "").startswith(("127.", "::1")) else on_all


def _ref(one: Difference, _: str) -> str | None:
    name, repository = one.fact.subject.split(" of ", 1)
    git = shlex.join(["git", "-c", "safe.directory=*", "-C", repository])
    if not one.fact.aspect:
        return _there(one, f"{git} rev-parse -q --verify {shlex.quote(name)}")
    if one.fact.aspect == "type":
        kind = "tag" if one.expected == "annotated" else "commit"
        return _prints(f"{git} cat-file -t {shlex.quote(name)}", kind)
    return None


_CONDITIONS: dict[str, Callable[[Difference, str], str | None]] = {
    "user": _account,
    "group": _account,
    "member": _member,
    "file": _file,
    "port": _port,
    "ref": _ref,
}
