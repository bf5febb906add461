"""The local engine: finding out whether it works here, and starting sandboxes."""

import errno
import math
import os
import random
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path

from seatrial._util.cancel import Cancel
from seatrial._util.tree import Entry
from seatrial.cache.owner import Owner
from seatrial.engines.activities import Activities
from seatrial.engines.local.build import LocalBuilder
from seatrial.engines.local.ids import candidate_maps
from seatrial.engines.local.pull import Pulled, Puller
from seatrial.engines.local.real_image import stage_of
from seatrial.engines.local.registry.errors import PullError
from seatrial.engines.local.sandbox import LocalSandbox
from seatrial.engines.local.store import Store
from seatrial.engines.protocol import (
    Command,
    EngineError,
    Image,
    ImageSource,
    SandboxOptions,
    UnsupportedError,
)
from seatrial.engines.served.inside.syscalls import SYSCALL_NUMBERS
from seatrial.engines.served.sandbox import LocalImage
from seatrial.settings import Settings


class LocalEngine:
    name = "local"
    approximate = False

    def __init__(self, settings: Settings) -> None:
        _require_usable_host()
        self._settings = settings
        self._owner = Owner(settings.cache_dir)
        try:
            self._store, self._writes_to_disk = _probe(settings.cache_dir, self._owner)
        except BaseException:
            self._owner.close()
            raise
        self.activities = Activities()
        self._puller = Puller(self._store, settings, self.activities)
        self.enforces_users = self._store.ids.has_other_users
        users = "several users" if self.enforces_users else "one user only"
        self.description = f"Linux {os.uname().release}, {users}; {_source_of_images(settings)}"
        self._core_use = Counter(dict.fromkeys(os.sched_getaffinity(0), 0))
        self._lock = threading.Lock()

    def build(self, source: ImageSource, cancel: Cancel) -> LocalImage:
        network = self._settings.build_network
        if network == "host" and self._settings.network == "none":
            network = "default"  # The proxy still downloads by way of the host, but not from it.
        return LocalBuilder(self._store, self._puller, source, cancel, network=network).build()

    def start(self, image: Image, options: SandboxOptions) -> LocalSandbox:
        assert isinstance(image, LocalImage)
        if options.gpus:
            raise UnsupportedError("The local engine gives a task no GPU. Use Docker.")
        cores = self._take_cores(options.cpus)
        draft = self._store.new_draft() if self._writes_to_disk else None

        def tidy() -> None:
            with self._lock:
                self._core_use.subtract(cores)
            self._store.remove([draft] if draft else [])

        sandbox = LocalSandbox(self._store, image, options, draft=draft, cores=cores, on_close=tidy)
        try:
            sandbox.start_entrypoint()
        except BaseException:
            sandbox.close()
            raise
        return sandbox

    def clean(self, *, images: bool) -> list[str]:
        return self._store.clean(images=images)

    def close(self) -> None:
        self._store.close()
        self._owner.close()

    def _take_cores(self, cpus: float | None) -> list[int]:
        """The least busy whole cores, which stand in for a CPU quota."""
        with self._lock:
            # Ties are broken by chance, so that two Seatrial processes spread out too.
            ranked = sorted(
                self._core_use, key=lambda core: (self._core_use[core], random.random())
            )
            cores = ranked[: math.ceil(cpus or 0)]
            self._core_use.update(cores)
        return cores


def _source_of_images(settings: Settings) -> str:
    if settings.pull == "never":
        return "pulls are off, so results are approximate unless the image is in the cache"
    return "pulls images, and results are approximate if a registry cannot be reached"


def _require_usable_host() -> None:
    if os.uname().machine not in SYSCALL_NUMBERS:
        raise EngineError(f"The local engine does not run on {os.uname().machine}. Use Docker.")


def _probe(cache_dir: Path, owner: Owner) -> tuple[Store, bool]:
    """Really mount, to learn which IDs work and whether trials can write to memory."""
    cause = ""
    for ids in candidate_maps():
        store = Store(cache_dir, owner, ids)
        try:
            empty = stage_of(Pulled(), store, Cancel()).image
            for on_disk in (False, True):
                draft = store.new_draft() if on_disk else None
                with closing(LocalSandbox(store, empty, SandboxOptions(), draft=draft)) as sandbox:
                    cause = _fault_of(sandbox)
                if not cause:
                    return store, on_disk
        except (EngineError, PullError) as error:
            cause = str(error)
    store.close()
    raise EngineError(f"Linux would not make a sandbox ({cause}). {_advice(cause)}")


def _fault_of(empty: LocalSandbox) -> str:
    try:
        # Replacing a lower folder needs extended attributes, which tmpfs has from Linux 6.6.
        empty.put([Entry("/sys"), Entry("/sys", "dir")])
    except EngineError as error:
        return f"mounting overlay: {error}"
    # It has no programs, but a command looks for one only after it has taken its user's IDs.
    output = empty.run(Command("", timeout=60)).output.strip()
    return "" if f"[Errno {errno.ENOENT}]" in output else output


def _advice(cause: str) -> str:
    restriction = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
    if restriction.exists() and restriction.read_text().strip() == "1":
        return f"Use Docker, or allow user namespaces: sudo sysctl -w kernel.{restriction.name}=0"
    if "overlay" in cause or "read-only" in cause:
        return "It takes Linux 5.12, and SEATRIAL_CACHE_DIR on a local disk. Else use Docker."
    return "This host or container forbids user namespaces. Use Docker or Podman."
