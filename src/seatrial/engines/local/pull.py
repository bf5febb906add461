"""Bringing an image from its registry into the store."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel

from seatrial._util.cancel import Cancel
from seatrial._util.files import write_atomic
from seatrial.cache.usage import mark_used
from seatrial.engines.activities import Activities
from seatrial.engines.build import platforms
from seatrial.engines.build.recipe import layer_key
from seatrial.engines.local.registry.errors import CutError, PullError, UnavailableError
from seatrial.engines.local.registry.manifests import (
    Configuration,
    Defaults,
    Descriptor,
    Index,
    Manifest,
    read,
)
from seatrial.engines.local.registry.names import HUB, Reference, parse_name
from seatrial.engines.local.store import Store
from seatrial.engines.local.unpack import require_room, unpack
from seatrial.engines.protocol import BuildError, TimedOutError
from seatrial.settings import Settings

if TYPE_CHECKING:
    from seatrial.engines.local.registry.client import Repository

T = TypeVar("T")

REACH_SECONDS = 4.0
"""For a registry's first answer. It covers the name's lookup, and all its addresses."""

_MAX_INDEXES = 8
_TRIES = 3
_RETRY_SECONDS = 1.0
# Part of every key: raise it when `Pulled` changes, or a layer is unpacked differently.
_FORMAT = 1


class Pulled(BaseModel):
    digest: str = ""
    """That of its manifest."""
    keys: list[str] = []
    """Those of its layers in the store, from the bottom up."""
    defaults: Defaults = Defaults.model_validate({})


@dataclass
class Patience:
    """What ends a wait: the user, or the build's time limit."""

    cancel: Cancel
    deadline: float = float("inf")

    def check(self) -> None:
        self.cancel.check()
        if time.monotonic() > self.deadline:
            raise TimedOutError

    def call(self, work: Callable[[], T]) -> T:
        """A blocked lookup or read cannot be interrupted, so it is left behind in its thread."""
        future: Future[T] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        while not wait([future], timeout=0.05).done:
            self.check()
        return future.result()


class Puller:
    def __init__(self, store: Store, settings: Settings, activities: Activities) -> None:
        self._store, self._settings, self._activities = store, settings, activities
        self._answers: dict[str, str | UnavailableError] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def get(self, name: str, patience: Patience) -> Pulled:
        """As with Docker, a name that was pulled before is not looked up again."""
        reference = parse_name(name)
        key = layer_key(_FORMAT, reference, str(platforms.NATIVE), self._store.ids)
        record = self._store.names / key
        if known := self._recall(record):
            return known
        if self._settings.pull == "never":
            raise UnavailableError("SEATRIAL_PULL is never. Allow pulls")
        try:
            with self._store.locked(key, patience.cancel):
                if not (pulled := self._recall(record)):
                    pulled = self._pull(name, reference, patience)
                    write_atomic(record, pulled.model_dump_json(by_alias=True))
        except PullError as error:
            raise BuildError(f"The image {name} could not be pulled: {error}") from error
        return pulled

    def _recall(self, record: Path) -> Pulled | None:
        mark_used(self._settings.cache_dir, record)
        with suppress(OSError, ValueError):
            pulled = Pulled.model_validate_json(record.read_bytes())
            return pulled if pulled.digest and all(map(self._store.has, pulled.keys)) else None
        return None

    def _pull(self, name: str, reference: Reference, patience: Patience) -> Pulled:
        from seatrial.engines.local.registry import client

        host, addresses = reference.host, client.addresses_of(reference.host)
        if host == HUB and (mirror := self._settings.registry_mirror):
            host, addresses = urlsplit(mirror).netloc, [mirror.rstrip("/")]
        with self._activities.doing(lambda: f"looking for {name}"):
            address = self._reach(host, addresses, patience.cancel)
        with closing(client.Repository(address, host, reference)) as repository:
            pull = _Pull(name, repository, self._store, patience)
            with self._activities.doing(pull.describe):
                return pull.run(reference.version)

    def _reach(self, host: str, addresses: list[str], cancel: Cancel) -> str:
        """Each registry is tried once for as long as the engine is open."""
        from seatrial.engines.local.registry.client import first_to_answer

        with self._locks[host]:
            if host not in self._answers:
                brief = Patience(cancel, time.monotonic() + REACH_SECONDS)
                try:
                    ask = partial(first_to_answer, addresses, REACH_SECONDS)
                    self._answers[host] = brief.call(ask)
                except (UnavailableError, TimedOutError) as error:
                    self._answers[host] = UnavailableError(
                        f"{host} cannot be reached ({str(error) or 'timed out'}). Connect to it"
                    )
        if isinstance(answer := self._answers[host], UnavailableError):
            raise UnavailableError(*answer.args)
        return answer


@dataclass
class _Pull:
    name: str
    repository: "Repository"
    store: Store
    patience: Patience
    total: int = 0
    received: dict[int, int] = field(default_factory=dict)
    """For each layer that has begun, in bytes."""

    def describe(self) -> str:
        done = sum(list(self.received.values()))
        amount = f": {done / 1e6:.1f} of {self.total / 1e6:.1f} MB" if self.total else ""
        return f"pulling {self.name}{amount}"

    def run(self, version: str) -> Pulled:
        digest, manifest = self._manifest(version)
        data = self._retried(partial(self.repository.small_blob, manifest.config))
        configuration = read(Configuration, data)
        if not platforms.is_native(str(configuration)):
            raise platforms.foreign(f"The image {self.name}", str(configuration))
        require_room(len(manifest.layers))
        self.total = sum(blob.size for blob in manifest.layers)
        keys, layers = list[str](), list[str]()
        for blob in manifest.layers:
            # A layer is applied to those below it, so what it holds depends on them too.
            keys.append(layer_key(_FORMAT, self.store.ids, keys[-1:], blob.digest))
            fill = partial(self._fill, blob, tuple(layers))
            layers.append(self.store.layer(keys[-1], fill, self.patience.cancel))
            self.received[len(layers) - 1] = blob.size
        return Pulled(digest=digest, keys=keys, defaults=configuration.config or Pulled().defaults)

    def _manifest(self, version: str) -> tuple[str, Manifest]:
        for _ in range(_MAX_INDEXES):
            digest, data = self._retried(partial(self.repository.manifest, version))
            if (index := read(Index, data)).manifests is None:
                break
            version = index.native(self.name).digest
        return digest, read(Manifest, data)

    def _fill(self, blob: Descriptor, below: tuple[str, ...], draft: Path) -> None:
        archive = draft / "download"
        try:
            self._retried(partial(self._download, blob, len(below), archive))
            with archive.open("rb") as file:
                unpack(self.store, below, file, draft, self.patience.check)
        finally:
            archive.unlink(missing_ok=True)

    def _download(self, blob: Descriptor, number: int, archive: Path) -> None:
        def write(chunk: bytes) -> None:
            self.patience.check()
            file.write(chunk)
            self.received[number] = file.tell()

        with archive.open("wb") as file:
            self.repository.download(blob, write)

    def _retried(self, work: Callable[[], T]) -> T:
        for failures in range(1, _TRIES):
            with suppress(CutError):
                return self.patience.call(work)
            self.patience.cancel.sleep(failures * _RETRY_SECONDS)
        return self.patience.call(work)
