"""Asking a registry for manifests and blobs, and answering its challenges."""

import base64
import hashlib
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from urllib.parse import urlsplit

import requests

from seatrial.engines.local.registry.errors import CutError, PullError, UnavailableError
from seatrial.engines.local.registry.manifests import ACCEPTED, Descriptor
from seatrial.engines.local.registry.names import HUB, Reference
from seatrial.engines.local.registry.transport import (
    Session,
    cause_of,
    has_same_origin,
    is_loopback,
)
from seatrial.engines.logins import Login, find_login

_HUB_SERVER = "registry-1.docker.io"
_MAX_DOCUMENT_BYTES = 8 << 20
_CHUNK_BYTES = 1 << 18


def addresses_of(host: str) -> list[str]:
    """Where a registry may answer, best first."""
    schemes = ("https", "http") if is_loopback(f"//{host}") else ("https",)
    return [f"{scheme}://{_HUB_SERVER if host == HUB else host}" for scheme in schemes]


def first_to_answer(addresses: list[str], seconds: float) -> str:
    cause = ""
    for address in addresses:
        try:
            with (
                Session(urlsplit(address).netloc) as session,
                session.get(f"{address}/v2/", timeout=seconds, stream=True) as reply,
            ):
                if _is_a_registrys(reply):
                    return address
                cause = f"HTTP {reply.status_code}, and not from a registry"
        except OSError as error:
            # A server with a bad certificate would only be puzzled by plain HTTP.
            cause = cause if "certificate" in cause else cause_of(error)
    raise UnavailableError(cause)


def _is_a_registrys(reply: requests.Response) -> bool:
    """A firewall or a proxy may answer in its place."""
    if _challenge(reply) or "Docker-Distribution-API-Version" in reply.headers:
        return True
    return reply.ok and "html" not in reply.headers.get("Content-Type", "")


class Repository:
    def __init__(self, address: str, login_host: str, reference: Reference) -> None:
        self._url = f"{address}/v2/{reference.repository}"
        self._host, self._reference = login_host, reference
        self._session = Session(urlsplit(address).netloc)
        self._authorization: dict[str, str] = {}

    def close(self) -> None:
        self._session.close()

    def manifest(self, version: str) -> tuple[str, bytes]:
        """Its digest and its content."""
        with self._get(f"manifests/{version}", {"Accept": ", ".join(ACCEPTED)}) as reply:
            data = _document(reply)
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        promised = version if ":" in version else reply.headers.get("Docker-Content-Digest", digest)
        algorithm = "sha512" if promised.startswith("sha512:") else "sha256"
        _verify("its manifest", promised, f"{algorithm}:{hashlib.new(algorithm, data).hexdigest()}")
        return digest, data

    def small_blob(self, blob: Descriptor) -> bytes:
        if blob.size > _MAX_DOCUMENT_BYTES:
            raise PullError("its configuration is too large to be an image's. Check the name.")
        chunks: list[bytes] = []
        self.download(blob, chunks.append)
        return b"".join(chunks)

    def download(self, blob: Descriptor, write: Callable[[bytes], object]) -> None:
        """What was written may be used only if this returns."""
        algorithm = blob.digest.partition(":")[0]
        hasher, size = hashlib.new(algorithm), 0
        with self._get(f"blobs/{blob.digest}", {}) as reply:
            for chunk in reply.iter_content(_CHUNK_BYTES):
                hasher.update(chunk)
                size += len(chunk)
                if size > blob.size:
                    break
                write(chunk)
        if size < blob.size:
            raise CutError(f"a download ended after {size:,} of {blob.size:,} bytes. Rerun.")
        _verify("a file", blob.digest, f"{algorithm}:{hasher.hexdigest()}")

    @contextmanager
    def _get(self, path: str, headers: dict[str, str]) -> Iterator[requests.Response]:
        def ask() -> requests.Response:
            sent = {**headers, **self._authorization}
            return self._session.get(f"{self._url}/{path}", headers=sent, stream=True)

        try:
            reply = ask()
            # A token can also run out between two layers. A server that the registry sent us on
            # to has no claim on its login.
            if (challenge := _challenge(reply)) and has_same_origin(reply.url, self._url):
                reply.close()
                self._authorization = {"Authorization": self._answer(challenge)}
                reply = ask()
            with reply:
                self._require_success(reply, path)
                yield reply
        except requests.RequestException as error:
            raise CutError(
                f"the download was cut off ({cause_of(error)}). Check your network, and rerun."
            ) from None

    @cached_property
    def _login(self) -> Login:
        return find_login(self._host)

    def _answer(self, challenge: dict[str, str]) -> str:
        password = self._login.password
        basic = password and f"Basic {base64.b64encode(':'.join(password).encode()).decode()}"
        if challenge["scheme"] == "bearer":
            return f"Bearer {self._token(challenge, basic)}"
        if not basic:
            raise self._denied()
        return basic

    def _token(self, challenge: dict[str, str], basic: str | None) -> str:
        realm, scope = challenge.get("realm", ""), f"repository:{self._reference.repository}:pull"
        fields = {"service": challenge.get("service"), "scope": challenge.get("scope", scope)}
        if secret := self._login.refresh_token:
            fields |= {"grant_type": "refresh_token", "refresh_token": secret}
            fields |= {"client_id": "seatrial"}
            # A redirection would carry the secret along.
            reply = self._session.post(realm, data=fields, allow_redirects=False, stream=True)
        else:
            headers = {"Authorization": basic} if basic else {}
            reply = self._session.get(realm, params=fields, headers=headers, stream=True)
        with reply:
            if reply.status_code == 400:  # OAuth's answer to a refresh token that has run out.
                raise self._denied()
            self._require_success(reply, "")
            with suppress(ValueError, AttributeError, TypeError):
                granted = json.loads(_document(reply))
                token: str = granted.get("token") or granted.get("access_token")
                if re.fullmatch("[!-~]+", token):
                    return token
        raise PullError(f"{self._host} gave no token. Rerun, or tell its keepers.")

    def _require_success(self, reply: requests.Response, path: str) -> None:
        status, host = reply.status_code, self._host
        if status in (401, 403):
            raise self._denied()
        if status == 404 and path == f"manifests/{self._reference.version}":
            noun = "digest" if self._reference.digest else "tag"
            raise PullError(
                f"{host} has no {self._reference.repository} with the {noun} "
                f"{self._reference.version}. Correct the name."
            )
        if status == 429:
            raise PullError(
                f"{host} limits how often you may pull. Wait, or run `docker login {host}`."
            )
        if status != 200:
            kind = CutError if status >= 500 else PullError
            raise kind(f"{host} answered HTTP {status}. Rerun later, or tell its keepers.")

    def _denied(self) -> PullError:
        login, host = self._login, self._host
        if login.problem:
            return PullError(f"{host} wants a login, and {login.problem}. Put that right.")
        cause = "refused your login" if login.exists else "wants a login"
        return PullError(
            f"{host} {cause}, or has no such image. Check the name, and run `docker login {host}`."
        )


def _challenge(reply: requests.Response) -> dict[str, str] | None:
    scheme, _, rest = reply.headers.get("WWW-Authenticate", "").partition(" ")
    if reply.status_code != 401 or scheme.lower() not in ("basic", "bearer"):
        return None
    fields = requests.utils.parse_dict_header(rest)
    return {key.lower(): value for key, value in fields.items() if value} | {
        "scheme": scheme.lower()
    }


def _document(reply: requests.Response) -> bytes:
    data = b""
    for chunk in reply.iter_content(_CHUNK_BYTES):
        data += chunk
        if len(data) > _MAX_DOCUMENT_BYTES:
            raise PullError("the registry's answer is too large to be an image's. Check the name.")
    return data


def _verify(what: str, promised: str, found: str) -> None:
    if promised != found:
        raise PullError(
            f"{what} should have the digest {promised:.140}, and has {found}. "
            "It was damaged or changed, and was not kept. Rerun, or push the image again."
        )
