"""Finding the sentence of the instruction that a difference in state breaks.

A sentence must speak of the thing, and either state the solution's value or rule out the other.
"""

import posixpath
import re
import stat
from collections.abc import Callable, Sequence

from seatrial.gate.state.changes.values import OPPOSITES
from seatrial.gate.state.differences import Difference
from seatrial.gate.state.facts import THERE
from seatrial.gate.state.sentences import Sentence, words_of

_REMOVES = r"\b(remov|delet|purg|uninstall|drop|no longer|not (exist|remain|be)|gone|rid of|clean)"
_ONLY = r"\b(only|no ?(one|body)|no|not|never|cannot|exactly|nothing|private)\b|n't\b"
_NO_LOGIN = r"no.?login|(not?|non|without|disabled?)\b.{0,30}(log.?in|interactive|shell)|n't log"
_NOT_ROOT = r"(not|never|non|n't)\W.{0,30}root|unprivileged|drop\w* privileges"
_LOOPBACK = r"loopback|(localhost|local\w*)\W+only|only\b.{0,30}\blocal"
_OF_OTHERS = r"\b(others?|world|anyone|everyone|else|owner|only|private|no ?(one|body))\b"
_OF_ACCESS = r"read|writ|access|enter|list|private|permission"
_OF_EACH = r"\b(each|every|all|both) .{0,20}(user|account)|(users|accounts)\W+(each|all)"
_KEEPS_RUNNING = (
    r"\b(leave|keep|left|must|should|ensure|sure)\b.{0,50}\b(running|up|listening|reachable)\b"
    r"|(^\W*|\b(and|then) )(start|restart|launch|serve)\b|in the background"
)
_SYSTEM_IDS = 1000
_TOKEN = re.compile(r"\d+(?:\.\d+)+|(?:/[\w.@-]+)+|\d+|[A-Za-z_][\w.@-]*")
_OF_GIT = {
    "type": r"annotated|lightweight",
    "number of merges": r"merge commit|no-ff|fast.forward|linear",
    "number of commits": r"squash|(single|one|two|three|exactly \w+) (new )?commits?",
    "tree": r"merg|rebas|cherry|contain|point|push|revert|recover|restor|commit|includ|\btag",
    "current branch": r"check(ed)?.?out|current|HEAD|\bon\b",
    "uncommitted changes": r"\bclean\b|uncommitted|untracked",
    "unreachable objects": r"unreachable|dangling|reflog|garbage|recoverable|no trace|object store"
    r"|(not|n't) be (found|recovered)|\b(purge|scrub|expunge)",
}
_OF_SQL = {
    "unique": r"unique|duplicate|\bsame\b",
    "null": r"null|required|mandatory",
    "check": r"check|negative|positive|greater|at least|between|one of|[<>]|reject",
    "references": r"foreign|referenc|refers",
    "cascade": r"cascad|delet",
    "restrict": r"restrict|delet",
    "default": r"default",
    "index": r"\bindex",
    "key": r"\bindex|\bkey\b",
    "trigger": r"trigger",
    "grant": r"grant|privilege|\bread|select|insert|access|permission|connect|able to",
    "revoke": r"revok|must not|cannot|no (access|privilege)",
    "owner": r"\bown",
    "login": r"log.?in",
}
_SQL_WORDS = {*_OF_SQL, *"create alter table add constraint on to not using btree with".split()}
_SQL_WORDS |= {*"select all public text integer role foreign primary delete as from in".split()}


def sentence_for(difference: Difference, sentences: Sequence[Sentence]) -> Sentence | None:
    """One that states the solution's value comes first."""
    fact = difference.fact
    is_stopped = fact.kind in ("port", "process") and not fact.aspect and not difference.got
    if is_stopped and not any(sentence.says(_KEEPS_RUNNING) for sentence in sentences):
        return None  # The tests may be meant to start it.
    found = [sentence for sentence in sentences if _RULES[fact.kind](difference, sentence)]
    return min(found, key=lambda one: not one.has(difference.expected or ""), default=None)


def _is_wanted(one: Difference, sentence: Sentence, cue: str = "") -> bool:
    """For a thing that is there or not: one that the solution takes away must be said to go."""
    return sentence.says(_REMOVES) if one.expected is None else sentence.says(cue)


def _states(one: Difference, sentence: Sentence) -> bool:
    """Whether it has the solution's value, and does not offer the other too."""
    return sentence.has(one.expected or "") and not sentence.has(one.got or "")


def _account(one: Difference, sentence: Sentence) -> bool:
    name, aspect, expected, got = one.fact.subject, one.fact.aspect, one.expected, one.got or ""
    if not aspect:
        cue = "group" if one.fact.kind == "group" else "user|account"
        is_one = re.search(cue, f"{sentence.text} {sentence.lead}", re.IGNORECASE)
        return sentence.has(name) and bool(is_one) and _is_wanted(one, sentence)
    if not (sentence.names(name) or sentence.says(_OF_EACH)):
        return False
    is_ordinary = aspect == "ID" and int(expected or 0) < _SYSTEM_IDS <= int(got or 0)
    noun = "user|account" if one.fact.kind == "user" else "group"
    if is_ordinary and sentence.says(rf"system\W+(\w+\W+){{0,2}}({noun})"):
        return True
    if aspect == "shell" and re.search("nologin|false", expected or ""):
        return not re.search("nologin|false", got) and sentence.says(f"{_NO_LOGIN}|/bin/false")
    if aspect == "password":
        return sentence.says(r"\block|disabl" if expected == "locked" else "password|unlock")
    if aspect == "expiry":
        return not got and sentence.says("expir")
    if aspect == "primary group":
        return sentence.has(expected or "") and sentence.says("primary")
    return _states(one, sentence)


def _member(one: Difference, sentence: Sentence) -> bool:
    user, group = one.fact.subject, one.fact.aspect
    if user == group or not sentence.names(user):
        return False
    if one.expected is None:
        return sentence.names(group) and sentence.says(f"{_REMOVES}|{_ONLY}")
    keeps = sentence.says(r"(keep|retain|preserv|los[ei]|stay|remain).{0,40}(groups|membership)")
    return keeps or (sentence.has(group) and (sentence.has(user) or sentence.says("group|member")))


def _package(one: Difference, sentence: Sentence) -> bool:
    if not sentence.has(one.fact.subject):
        return False
    if one.fact.aspect == "hold":
        return sentence.says(r"\b(hold|held|pin)")
    if one.fact.aspect:
        return _states(one, sentence)
    is_installed = re.search("(?i)install|available", f"{sentence.text} {sentence.lead}")
    return _is_wanted(one, sentence) and (one.expected is None or bool(is_installed))


def _port(one: Difference, sentence: Sentence) -> bool:
    port = one.fact.subject
    if not one.fact.aspect:
        return sentence.has(port) and (one.expected is not None or sentence.says(r"\b(not?|stop)"))
    is_local = all(address in ("127.0.0.1", "::1") for address in (one.expected or "").split(", "))
    if not is_local:
        return sentence.says(r"0\.0\.0\.0|(all|every|any) (network )?(interface|address)")
    # A URL says where to find it, and not where it must not be.
    is_bound = sentence.says(r"(listen|bind|bound)\w*\b[^/]{0,60}(127\.0\.0\.1|localhost)")
    return is_bound or sentence.says(rf"{_LOOPBACK}|only\b.{{0,30}}127\.0|127\.0\S+ only")


def _process(one: Difference, sentence: Sentence) -> bool:
    name, aspect = posixpath.splitext(one.fact.subject)[0], one.fact.aspect
    if aspect == "user":
        users, others = (set((text or "").split(", ")) for text in (one.expected, one.got))
        if "root" in others - users and sentence.says(_NOT_ROOT):
            return True
        return sentence.says(r"\b(run|start|launch|execut|process)") and any(
            sentence.says(rf"\b(as|under|by)\b[^.]{{0,30}}(?<![\w/-]){re.escape(user)}(?![\w/-])")
            for user in users - others
        )
    if aspect:
        option = aspect.removeprefix("option ")
        is_named = sentence.has(option) or any(map(sentence.has_word_like, words_of(option)))
        return is_named and (
            sentence.has(option) if one.expected == THERE else _states(one, sentence)
        )
    is_named = sentence.has(name) or sentence.has(one.fact.subject) or f"/{name}" in sentence.text
    cue = r"\b(stop|kill|terminat)" if one.expected is None else r"\b(running|start)\b"
    return is_named and sentence.says(cue)


def _file(one: Difference, sentence: Sentence) -> bool:
    path, aspect, expected = one.fact.subject, one.fact.aspect, one.expected or ""
    if not aspect and expected and posixpath.dirname(path) == "/home":
        is_theirs = sentence.names(posixpath.basename(path)) or sentence.says(_OF_EACH)
        return is_theirs and sentence.says(r"\bhome\b")
    if not aspect:
        is_named = sentence.has(path) or (one.expected is None and sentence.is_about(path))
        cue = r"\b(creat|writ|mak|add|put|plac|install|sav|generat|exist|cop|mov|link|must|should)"
        return is_named and _is_wanted(one, sentence, cue) and not path.endswith(".log")
    if not sentence.is_about(path):
        return False
    if aspect == "mode":
        return _mode(int(expected, 8), int(one.got or "0", 8), sentence)
    if aspect == "type":
        return "link" in f"{expected}{one.got}" and sentence.says("link")
    if aspect == "target":
        return _states(one, sentence)
    name = rf"(?<![\w/.-]){re.escape(expected)}(?![\w/-])"
    if aspect == "owner":
        return sentence.says(
            rf"(own|belong)(?:(?!group).){{0,40}}{name}|{name}(:\w|`? (must )?own)"
        )
    return sentence.says(rf"\w:{name}|group\W+(\w+\W+){{0,3}}{name}|{name}\W+group")


def _mode(expected: int, got: int, sentence: Sentence) -> bool:
    if sentence.has(f"{expected:o}") or stat.filemode(expected)[1:] in sentence.text:
        is_a_limit = sentence.says(r"or (stricter|tighter|less)|at most|no more")
        return not sentence.has(f"{got:o}") and not (is_a_limit and not got & ~expected)
    lost, gained = expected & ~got, got & ~expected
    limits = sentence.says(_ONLY) and sentence.says(_OF_OTHERS)
    cues = (
        (lost & 0o100 and not got & 0o111, r"executable|runnable"),
        (lost & stat.S_ISGID, r"set.?gid|inherit"),
        (lost & stat.S_ISUID, r"set.?uid"),
        (lost & stat.S_ISVTX, r"sticky|delete (only )?(their own|each other|other)"),
        (lost & 0o020, r"group.writ|(group|members).{0,40}writ|writ.{0,30}group"),
        (gained & 0o222 and not expected & 0o222, r"read.only"),
        (gained & 0o004 and limits, r"read|access|enter|list|private|permission"),
        (gained & 0o002 and limits, _OF_ACCESS.replace("read|", "")),
    )
    return any(holds and sentence.says(cue) for holds, cue in cues)


def _acl(one: Difference, sentence: Sentence) -> bool:
    name = one.fact.aspect.split(":")[-2]
    if one.fact.aspect.startswith("default:") and not sentence.says(
        r"default|\bnew|inherit|future"
    ):
        return False
    return bool(one.expected) and sentence.has(name) and sentence.says(f"acl|{_OF_ACCESS}")


def _ref(one: Difference, sentence: Sentence) -> bool:
    name, aspect = one.fact.subject.partition(" of ")[0], one.fact.aspect
    if aspect == "message":
        return sentence.has(one.expected or "")
    if aspect == "authors":
        lost = set(re.split(", | <|>", one.expected or "")) - set(
            re.split(", | <|>", one.got or "")
        )
        return any(map(sentence.has, lost))
    if not aspect:
        return sentence.has(name) and _is_wanted(one, sentence)
    is_named = sentence.has(name) if aspect == "tree" else sentence.names(name)
    return is_named and sentence.says(_OF_GIT[aspect])


def _commit(one: Difference, sentence: Sentence) -> bool:
    is_quoted = re.search(rf"[`\"'“]{re.escape(one.fact.aspect)}[`\"'”]", sentence.text)
    return bool(is_quoted) and _is_wanted(one, sentence)


def _repository(one: Difference, sentence: Sentence) -> bool:
    aspect = one.fact.aspect
    if aspect.startswith("setting "):
        key = aspect.removeprefix("setting ")
        if key.startswith("branch."):
            return bool(one.expected) and sentence.says(r"upstream|\btrack")
        return sentence.has(key) or (one.expected not in OPPOSITES and _states(one, sentence))
    is_wrong = sentence.has(one.expected or "") if aspect == "current branch" else not one.expected
    return is_wrong and sentence.says(_OF_GIT[aspect])


def _past_file(one: Difference, sentence: Sentence) -> bool:
    cue = "commit" if one.expected else r"history|any commit|every commit"
    return sentence.names(one.fact.aspect) and sentence.says(cue)


def _schema(one: Difference, sentence: Sentence) -> bool:
    old, new = (re.findall(r"\w+", (text or "").lower()) for text in (one.expected, one.got))
    names = [word for word in old or new if word not in _SQL_WORDS]
    if (old or new)[0] == "grant":
        role = re.findall(r"(?i)\bto '?(\w+)", one.expected or one.got or "")[:1]
        cue = _ONLY if one.got and ("all" in new or not old) else _OF_SQL["grant"]
        return any(map(sentence.names, role)) and sentence.says(cue)
    lost = [word for word in old if word not in new]
    if not (names and lost):
        return False
    if not new and sentence.has(names[0]) and old[0] != "alter":
        return True
    is_a_column = old[0] == names[0]
    subjects = (
        names[:1]
        if is_a_column
        else re.findall(r"\w+", " ".join(re.findall(r"\(.*", one.expected or "")))
    )
    if not any(sentence.has(name) for name in subjects or names if name not in _SQL_WORDS):
        return False
    if cues := [_OF_SQL[word] for word in lost if word in _OF_SQL]:
        return sentence.says(cues[0])
    return any(map(sentence.has, lost))


def _table(one: Difference, sentence: Sentence) -> bool:
    table = one.fact.subject.partition(" of ")[0]
    cue = r"\b(insert|add|load|import|delet|remov|keep|cop|mov|migrat|archiv|contain|row|record)"
    return (sentence.has(table) or sentence.has(table.removesuffix("s"))) and sentence.says(cue)


def _column(one: Difference, sentence: Sentence) -> bool:
    table, column = one.fact.subject.partition(" of ")[0], one.fact.aspect
    if column.lower() in ("id", "rowid"):
        return False
    values = [v for v in (one.expected or "").split(", ") if not re.fullmatch(r"\d?|NULL|[tf]", v)]
    is_there = sentence.names(table) or sentence.names(table.removesuffix("s"))
    keeps = sentence.says(r"unchanged|untouched|(not|n't) (change|modify|touch|alter)|as they are")
    is_named = f"`{column}`" in sentence.text or f"{table}.{column}" in sentence.text
    is_named = is_named or (sentence.has(column) and (is_there or "_" in column))
    return is_named or (is_there and (keeps or any(map(sentence.has, values))))


def _key(one: Difference, sentence: Sentence) -> bool:
    return sentence.has(one.fact.subject) and _is_wanted(one, sentence)


def _line(one: Difference, sentence: Sentence) -> bool:
    old, new = (_TOKEN.findall(text or "") for text in (one.expected, one.got))
    is_about = sentence.is_about(one.fact.subject)
    if not old:
        return is_about and sentence.says(_REMOVES) and _share(new, sentence) > 0.5
    if not new:
        return _share(old, sentence) > 0.5 and (is_about or len(old) > 1)
    lost = [token for token in old if token not in new]
    keys = words_of(" ".join(token for token in old if token in new and token[0] != "/"))
    named = sum(map(sentence.has_word_like, keys))
    if any(token.lower() in OPPOSITES for token in lost):
        return named >= min(2, len(keys)) > 0
    stated = [token for token in lost if sentence.has(token)]
    is_distinct = any(re.search(r"[/.@]|\d{3}", token) for token in stated)
    has_path = any(sentence.has(token) for token in old if token[0] == "/")
    return bool(stated) and (is_about or named > 0 or is_distinct or has_path or not keys)


def _share(tokens: Sequence[str], sentence: Sentence) -> float:
    found = sum(sentence.has(t) or (t.isalpha() and sentence.has_word_like(t)) for t in tokens)
    return found / max(1, len(tokens))


_RULES: dict[str, Callable[[Difference, Sentence], bool]] = {
    "user": _account,
    "group": _account,
    "member": _member,
    "package": _package,
    "port": _port,
    "process": _process,
    "file": _file,
    "acl": _acl,
    "ref": _ref,
    "commit": _commit,
    "repository": _repository,
    "past file": _past_file,
    "schema": _schema,
    "table": _table,
    "column": _column,
    "key": _key,
    "line": _line,
}
