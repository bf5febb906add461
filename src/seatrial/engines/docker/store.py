"""The daemon's images: finding one for a platform, pulling it if need be, and measuring it."""

import json
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import docker
from docker.errors import ImageNotFound
from docker.utils import parse_repository_tag, version_gte

from seatrial._util.cancel import Cancel
from seatrial._util.hashes import hash_text
from seatrial.cache.usage import image_record, mark_used, record_image
from seatrial.engines.activities import Activities
from seatrial.engines.build.platforms import Platform, parse_platform, platform_of
from seatrial.engines.docker.client import CONNECTION_FAILURES, reporting
from seatrial.engines.docker.pull import pull
from seatrial.engines.protocol import BuildError
from seatrial.settings import Settings

REPOSITORY = "seatrial-cache"

_FIRST_TO_INSPECT_BY_PLATFORM = "1.49"

Details = dict[str, Any]
"""An image, as the daemon describes it."""


class Stored(NamedTuple):
    reference: str
    details: Details


class Store:
    def __init__(self, api: docker.APIClient, info: Mapping[str, Any], settings: Settings) -> None:
        self._api, self.settings = api, settings
        self.native = parse_platform(info["Architecture"])
        self.is_podman = "BuildahVersion" in info
        self.version = str(info["ServerVersion"])
        self.activities = Activities()
        self.is_containerds = "io.containerd.snapshotter" in str(info.get("DriverStatus"))
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def inspect(self, name: str, platform: Platform | None = None) -> Details | None:
        """Where the store has several images under the name, the one for ``platform``."""
        with reporting(f"look up the image {name}"), suppress(ImageNotFound):
            details: Details = self._api.inspect_image(name)
            if platform and self.is_containerds and not platform.suits(details):
                # The daemon finds an image only by the ID of its whole index.
                return (self._inspect_variant(name, platform) or details) | {"Id": details["Id"]}
            return details
        return None

    def own_tag(self, *parts: object) -> str:
        """A tag in the cache, which then keeps its image while the engine is open."""
        tag = f"{REPOSITORY}:{hash_text(repr(parts))[:32]}"
        mark_used(self.settings.cache_dir, image_record(self.settings.cache_dir, tag))
        return tag

    def obtain(
        self, name: str, asked: Platform | None, timeout: float | None, cancel: Cancel
    ) -> Stored:
        """With no platform asked for, it is the daemon's own if the image can be had for that."""
        platform = asked or self.native
        with self._locks[name]:
            present = self.inspect(name, platform)
            if present and platform.suits(present):
                return Stored(name, present)
            aside = self.own_tag(name, platform)
            if details := self.inspect(aside, platform):
                return Stored(aside, details)
            if self.settings.pull == "never":
                if present and not asked:
                    return Stored(name, present)
                raise _not_here(name, asked, present)
            pull(name, asked, self.activities, timeout, cancel)
            if not (details := self.inspect(name, platform)):
                raise BuildError(f"The pull of {name} ended early. Check your network, and rerun.")
            # A name holds one platform in the older store, and the user's image must keep it.
            displaced = None if self.is_containerds or "@" in name else present
            if not displaced and platform.suits(details):
                return Stored(name, details)
            self._tag(details, aside)
            self.record(aside, details, [])
            if displaced:
                self._tag(displaced, name)
            return Stored(aside, details)

    @contextmanager
    def offline_names(self) -> Iterator[Callable[[Details], str]]:
        """Give images names, for a while, that lead to no registry: nothing listens on port 0."""
        names: list[str] = []

        def name(details: Details) -> str:
            names.append(f"localhost:0/{REPOSITORY}:{secrets.token_hex(8)}")
            self._tag(details, names[-1])
            return names[-1]

        try:
            yield name
        finally:
            for given in names:
                with suppress(*CONNECTION_FAILURES):
                    self._api.remove_image(given)

    def record(self, tag: str, details: Details, bases: list[Details]) -> None:
        """Count an image towards the cache's limit, less what it shares with its base."""
        inherited = max(map(self._size, bases), default=0)
        record_image(self.settings.cache_dir, tag, self._size(details) - inherited)

    def _tag(self, details: Details, name: str) -> None:
        with reporting(f"tag an image as {name}"):
            self._api.tag(details["Id"], *parse_repository_tag(name))

    def _size(self, details: Details) -> int:
        """containerd keeps each layer both packed and unpacked, and `Size` is only the first."""
        if not self.is_containerds:
            return int(details["Size"])
        with reporting("measure an image"):
            listed = self._api.images(name=next(iter(details.get("RepoTags") or ()), None))
        sizes = (image["Size"] for image in listed if image["Id"] == details["Id"])
        return int(max(details["Size"], *sizes, 0))

    def _inspect_variant(self, name: str, platform: Platform) -> Details | None:
        """The SDK's `inspect_image` takes no platform."""
        api = self._api
        if not version_gte(api.api_version, _FIRST_TO_INSPECT_BY_PLATFORM):
            return None
        wanted = json.dumps(dict(zip(("os", "architecture", "variant"), platform, strict=True)))
        url = f"{api.base_url}/v{api.api_version}/images/{name}/json"
        reply = api.get(url, params={"platform": wanted}, timeout=api.timeout)
        return reply.json() if reply.ok else None


def _not_here(name: str, asked: Platform | None, present: Details | None) -> BuildError:
    state = "is not on this machine"
    if present:
        state = f"is on this machine only for {platform_of(present)}, not for {asked}"
    option = f"--platform {asked} " if asked else ""
    return BuildError(
        f"The image {name} {state}, and SEATRIAL_PULL is never. "
        f"Run `docker pull {option}{name}`, or allow pulls."
    )
