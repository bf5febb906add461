"""HTTP to a registry: encrypted unless it is on loopback, and with no login but the one given."""

import ipaddress
import os
import ssl
from typing import Any
from urllib.parse import urlsplit

import requests

from seatrial.engines.local.registry.errors import PullError

_CONNECT_SECONDS, _READ_SECONDS = 15, 60


class Session(requests.Session):
    def __init__(self, host: str) -> None:
        super().__init__()
        self._is_here = is_loopback(f"//{host}")
        self.trust_env = not self._is_here  # A proxy would reach its own loopback.
        self.auth = lambda request: request  # Without one, ~/.netrc is used.
        self.headers.update({"User-Agent": "seatrial", "Accept-Encoding": "identity"})
        # Like Docker, trust the authorities that the system trusts.
        system = ssl.get_default_verify_paths().cafile
        self.verify = os.environ.get("REQUESTS_CA_BUNDLE") or system or True

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        """Every request passes here, redirected or not."""
        url = urlsplit(request.url or "")
        if url.scheme != "https" and not (self._is_here and is_loopback(url.geturl())):
            raise PullError(
                f"it would be fetched from {url.hostname} without encryption. "
                "Only a registry on loopback may use plain HTTP."
            )
        options["timeout"] = options.get("timeout") or (_CONNECT_SECONDS, _READ_SECONDS)
        return super().send(request, **options)

    def rebuild_auth(self, prepared_request: Any, response: Any) -> None:
        if not has_same_origin(response.request.url, prepared_request.url):
            prepared_request.headers.pop("Authorization", None)


def has_same_origin(one: str, other: str) -> bool:
    first, second = urlsplit(one.lower()), urlsplit(other.lower())
    return (first.scheme, first.netloc) == (second.scheme, second.netloc)


def is_loopback(url: str) -> bool:
    try:
        name = urlsplit(url).hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def cause_of(error: BaseException) -> str:
    """The innermost error's words. The outer ones quote addresses, which may be signed."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted: {error.verify_message}"
    return getattr(error, "strerror", None) or f"{error!s:.200}"
