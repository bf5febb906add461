"""Carrying out a Dockerfile in the engine's folders."""

import os
import platform
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from seatrial._util.cancel import Cancel
from seatrial.engines.build import bases
from seatrial.engines.build.recipe import BuildStage, Recipe, layer_key
from seatrial.engines.inplace import own_folders
from seatrial.engines.inplace.layers import Layers
from seatrial.engines.inplace.sandbox import InplaceSandbox
from seatrial.engines.protocol import BuildError, ImageSource, UnsupportedError
from seatrial.engines.served.sandbox import LocalImage, ServedSandbox

CAVEAT = (
    "The inplace engine has no isolation. It enforces no users and no limit on the network, CPU, "
    f"memory or storage, and resets only {', '.join(own_folders.TASK_FOLDERS)}, "
    "the home and Python."
)

# Part of every key: raise it when a layer's file or the fresh environment changes.
_LAYER_FORMAT = 1
# How this container's pip finds packages.
_INHERITED = ("PIP_CERT", "PIP_FIND_LINKS", "PIP_NO_INDEX", "SSL_CERT_FILE")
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
        key = layer_key(_LAYER_FORMAT, sys.base_prefix, sys.version)
        return BuildStage(InplaceImage(key, env=env, notes=(CAVEAT,), approximations=(note,)))

    def _run(self, stage: BuildStage, argv: Sequence[str]) -> None:
        try:
            super()._run(stage, [own_folders.redirected(word) for word in argv])
        except BuildError as error:
            if refusal := _NEEDS_ROOT.search(error.log):
                raise UnsupportedError(
                    f"`{argv[-1]:.200}` needs root, and the inplace engine has none. Use Docker. "
                    f"It printed: {refusal[0].strip():.200}"
                ) from error
            raise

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
