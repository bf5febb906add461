"""Keeping the deliverables true to one another, where one copies another or has its checksum."""

import hashlib
import posixpath
import re
import zlib
from collections.abc import Mapping
from functools import lru_cache

from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.deliverables.formats import meaning

_MOST_DIGESTS = 20
_HOLDS_OTHERS = re.compile(r"\.(sig|asc|zip|tar|tgz|gz|bz2|xz|zst)$")
_DIGEST = re.compile(r"(?i)\b(?:[0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{128})\b")
_SPEAKS_OF_ONE = re.compile(r"(?i)checksum|\bhash|digest|sha-?\d|md5|\bcrc|signature|hmac")
_SIZE = r"(?i)((?:size|bytes|length)\w*\W{{1,4}}){0}\b|\b{0}(?= bytes)"


def mended(facts: TaskFacts, writes: Mapping[str, bytes]) -> dict[str, bytes] | None:
    """With the copies, sizes and checksums of those files too. None if that cannot be done."""
    data = [d for d in facts.written if d.path in writes and _is_data(d)]
    is_layout = all(meaning(d.path, d.after) == meaning(d.path, writes[d.path]) for d in data)
    # A lone file can have a checksum of its values, but not of its own bytes.
    if data and _has_unknown_copy(facts) and (facts.written[1:] or not is_layout):
        return None
    new = {d.after: writes[d.path] for d in facts.written if d.path in writes}
    base = {d.path: new[d.after] for d in facts.written if d.after in new} | dict(writes)
    result = base
    for _ in range(len(facts.written) + 1):  # A manifest may have a checksum of its own.
        sums = {pair[0][:8]: pair for pair in new_checksums(facts, result).items()}
        latest = dict(base)
        for file in (file for file in facts.written if file.text):
            text = base.get(file.path, file.text.encode()).decode(errors="replace")
            if (changed := _with_sizes(facts, file, _with_sums(text, sums), result)) != text:
                latest[file.path] = changed.encode()
        if latest == result:
            return result
        result = latest
    return None


def new_checksums(facts: TaskFacts, writes: Mapping[str, bytes]) -> dict[str, str]:
    """Each checksum of a file as it was, with the same of the file as it is to be."""
    return {
        old: new
        for file in facts.written
        if file.path in writes and file.after
        for old, new in zip(_checksums(file.after), _checksums(writes[file.path]), strict=True)
    }


def has_checksums(facts: TaskFacts) -> bool:
    return bool(_SPEAKS_OF_ONE.search(facts.instruction) or _digests(facts))


def _checksums(data: bytes) -> list[str]:
    names = ("md5", "sha1", "sha256", "sha512", "blake2b")
    digests = [hashlib.new(name, data, usedforsecurity=False).hexdigest() for name in names]
    return [*digests, f"{zlib.crc32(data):08x}", str(zlib.crc32(data))]


def _with_sums(text: str, by_start: Mapping[str, tuple[str, str]]) -> str:
    """One may be in capitals, or cut short."""

    def mend(found: re.Match[str]) -> str:
        word = found[0].lower()
        old, new = by_start.get(word[:8], ("", ""))
        if not old.startswith(word):
            return found[0]
        new = new if word == old else new[: len(word)]
        return new.upper() if found[0].isupper() else new

    return re.sub(r"(?i)\b[0-9a-f]{8,128}\b", mend, text)


def _with_sizes(facts: TaskFacts, holder: Deliverable, text: str, new: Mapping[str, bytes]) -> str:
    has_sizes = _is_data(holder) and re.search(r"(?i)size|bytes|length", text)
    for file in facts.written if has_sizes else ():
        if file.path in new and file is not holder and posixpath.basename(file.path) in text:
            text = re.sub(
                _SIZE.format(len(file.after or b"")), rf"\g<1>{len(new[file.path])}", text
            )
    return text


def _is_data(file: Deliverable) -> bool:
    return not file.is_program


def _digests(facts: TaskFacts) -> set[str]:
    return {one for file in facts.written if _is_data(file) for one in _DIGEST.findall(file.text)}


@lru_cache(4)
def _has_unknown_copy(facts: TaskFacts) -> bool:
    """An archive, a signature, or a checksum of no whole file: perhaps of a part of the work."""
    if any(_HOLDS_OTHERS.search(file.path) for file in facts.written):
        return True
    if not (digests := _digests(facts)):
        return False
    given = [entry.data for entry in facts.survey.files.values()]
    files = [*(file.after or b"" for file in facts.written), *given]
    unknown = {one.lower() for one in digests} - {one for data in files for one in _checksums(data)}
    shown = b"\n".join([facts.instruction.encode(), *given]).lower()
    return any(one.encode() not in shown for one in list(unknown)[:_MOST_DIGESTS])
