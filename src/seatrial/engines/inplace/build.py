"""Carrying out a Dockerfile in the engine's folders."""

import os
import platform
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from seatrial._util.cancel import Cancel
from seatrial.engines.build import bases
from seatrial.engines.build.recipe import BuildStage, Recipe, layer_key
from seatrial.engines.inplace import own_folders, programs
from seatrial.engines.inplace.layers import Layers
from seatrial.engines.inplace.sandbox import InplaceSandbox
from seatrial.engines.protocol import BuildError, ImageSource, UnsupportedError
from seatrial.engines.served.sandbox import LocalImage, ServedSandbox
from seatrial.engines.stand_in import official
from seatrial.engines.stand_in.installs import installs_in
from seatrial.engines.stand_in.packages import host_state

CAVEAT = (
    "The inplace engine has no isolation. It enforces no users and no limit on the network, CPU, "
    f"memory or storage, and resets only {', '.join(own_folders.TASK_FOLDERS)}, "
    "the home and Python."
)

# Part of every key: raise it when a layer's file or the fresh environment changes.
_LAYER_FORMAT = 2
# How this container's pip finds packages.
_INHERITED = ("PIP_CERT", "PIP_FIND_LINKS", "PIP_NO_INDEX", "SSL_CERT_FILE")
_WITH_IDLE_APT = Path(__file__).with_name("idle_apt.sh").read_text()
_NEEDS_ROOT = re.compile(r"(?im)^.*(permission denied|not permitted|are you root).*")


@dataclass(frozen=True)
class InplaceImage(LocalImage):
    @property
    def is_idle(self) -> bool:
        return False  # A sandbox that was started beforehand would hold the only turn.


class InplaceBuilder(Recipe):
    def __init__(self, store: Layers, source: ImageSource, cancel: Cancel) -> None:
        super().__init__(source, cancel)
        self._store = store

    def _require_base(self, name: str) -> None:
        try:
            bases.family_of(name)
        except UnsupportedError:
            raise UnsupportedError(
                f"The inplace engine cannot stand in for the image {name}. "
                "Start from python:3.11-slim, or use Docker."
            ) from None

    def _stand_in(self, name: str) -> BuildStage:
        self._require_base(name)
        env = {
            "PATH": os.pathsep.join(own_folders.SYSTEM_PATH),
            "LANG": "C.UTF-8",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        }
        note = f"This container and its Python {platform.python_version()} stood in for {name}."
        kind = bases.family_of(name), official.packages_of(name)
        key = layer_key(_LAYER_FORMAT, sys.base_prefix, sys.version, host_state(), kind)
        if not self._store.find(key):
            self._store.keep(key, programs.hiding(name))
        reasons = (note, *official.mismatches(name))
        return BuildStage(
            InplaceImage(key, layers=(key,), env=env, notes=(CAVEAT,), approximations=reasons)
        )

    def _run(self, stage: BuildStage, argv: Sequence[str]) -> None:
        words = [own_folders.redirected(word) for word in argv]
        try:
            super()._run(stage, [*self._lend(stage, argv), *words])
        except BuildError as error:
            if refusal := _NEEDS_ROOT.search(error.log):
                raise UnsupportedError(
                    f"`{argv[-1]:.200}` needs root, and the inplace engine has none. Use Docker. "
                    f"It printed: {refusal[0].strip():.200}"
                ) from error
            raise

    def _lend(self, stage: BuildStage, argv: Sequence[str]) -> Sequence[str]:
        """If the container has all that a step installs, show it. Return what to start it with."""
        installs = installs_in(argv, stage.variables)
        if not (installs and (layer := programs.lending(installs))):
            return ()

        def show(_: ServedSandbox) -> None:
            if Path(own_folders.PROGRAMS).is_dir():
                layer.apply()

        self._add_layer(stage, installs, show)
        return ("sh", "-c", _WITH_IDLE_APT, "sh")

    def _add_layer(
        self, stage: BuildStage, step: object, act: Callable[[ServedSandbox], None]
    ) -> None:
        key = layer_key(stage.image.id, step)
        if not self._store.find(key):
            with self._open(stage.image) as sandbox:
                if not self._store.find(key):  # Whoever had the turn before may have built it.
                    act(sandbox)
                    self._store.keep(key, sandbox.layer())
        stage.update(id=key, layers=(*stage.image.layers, key))

    @contextmanager
    def _open(self, image: LocalImage) -> Iterator[InplaceSandbox]:
        sandbox = InplaceSandbox(self._store, replace(image, entrypoint=()), {})
        with closing(sandbox), self._cancel.interrupting(sandbox.kill):
            asked = time.monotonic()
            sandbox.open()
            self._started += time.monotonic() - asked  # Waiting is not part of the build's time.
            yield sandbox
