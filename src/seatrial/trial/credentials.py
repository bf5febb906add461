"""Telling a credential from an ordinary variable. A false alarm only costs one option."""

import re

_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASS|CRED|AUTH(?!ORS?(_|$))|COOKIE|SESSION|PRIVATE|CERT|SIGNATURE|WEBHOOK"
    r"|BEARER|CONNECTION_?STRING|_PWD|(^|_)(PAT|PIN|PW|DSN|JWT|OTP|SALT|SK)(_|$)",
    re.IGNORECASE,
)
_VALUE = re.compile(
    r"://[^/\s]+@|PRIVATE KEY|(?i:(password|pwd|secret|token|key|sig)\W?[=:]|bearer )"
    r"|\b(sk-|[sr]k_live_|gh[opsur]_|github_pat_|glpat-|hf_|xox.-|AKIA|ASIA|AIza|eyJ)"
)
_LONG_WORD = re.compile(r"[A-Za-z0-9]{20,}|[0-9a-fA-F-]{36}")


def looks_like_a_credential(name: str, value: str) -> bool:
    is_random = any(re.search(r"\d", word) for word in _LONG_WORD.findall(value))
    return is_random or bool(_NAME.search(name) or _VALUE.search(value))
