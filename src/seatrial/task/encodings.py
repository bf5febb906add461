"""Ways of saving a script that stop bash from reading it."""

from seatrial._util.files import encoding_of


def cannot_start(name: str, script: bytes) -> str | None:
    """Why a script will not run as its author meant, with the next step."""
    if encoding_of(script) not in ("utf-8", "utf-8-sig") or b"\0" in script[:80]:
        return f"{name} is saved as UTF-16, which bash cannot read. Save it as UTF-8."
    if b"\r" in script.partition(b"\n")[0]:
        kind = "Windows (CRLF)" if b"\r\n" in script else "old Mac (CR)"
        return f"{name} has {kind} line endings, which break bash. Save it with LF endings."
    return None
