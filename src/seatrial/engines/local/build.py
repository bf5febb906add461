"""Carrying out a Dockerfile, with one cached layer for each step that changes files."""

import math
import platform
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from seatrial._util.cancel import Cancel
from seatrial._util.tree import Entry
from seatrial.engines.build import bases
from seatrial.engines.build.bases import family_of
from seatrial.engines.build.recipe import BuildStage, Recipe, layer_key
from seatrial.engines.local import host, programs, real_image
from seatrial.engines.local.pull import Patience, Pulled, Puller
from seatrial.engines.local.registry.errors import UnavailableError
from seatrial.engines.local.sandbox import LocalSandbox
from seatrial.engines.local.store import Store
from seatrial.engines.local.unpack import require_room
from seatrial.engines.protocol import (
    BuildError,
    EngineError,
    ImageSource,
    SandboxOptions,
    UnsupportedError,
)
from seatrial.engines.served.sandbox import LocalImage, ServedSandbox
from seatrial.engines.stand_in import official
from seatrial.engines.stand_in.installs import installs_in
from seatrial.engines.stand_in.packages import host_state

_INSTALL_PIP = ("python", "-m", "ensurepip", "--default-pip")
# Part of every key: raise it when `host` or a build step writes something else.
_LAYER_FORMAT = 8


class LocalBuilder(Recipe):
    def __init__(
        self, store: Store, puller: Puller, source: ImageSource, cancel: Cancel, *, network: str
    ) -> None:
        """``network`` is a value of the setting ``build_network``."""
        super().__init__(source, cancel)
        self._store, self._puller, self._network = store, puller, network

    def _outside_base(self, name: str) -> BuildStage:
        patience = Patience(self._cancel, self._started + (self._source.timeout or math.inf))
        asked = time.monotonic()
        try:
            pulled = Pulled() if name == "scratch" else self._puller.get(name, patience)
        except UnavailableError as error:
            self._started += time.monotonic() - asked  # That wait is not the task's doing.
            return self._in_place_of(name, f"{name} was not pulled: {error}")
        stage = real_image.stage_of(pulled, self._store, self._cancel)
        workdir, has_users = stage.image.workdir, self._store.ids.has_other_users
        if workdir != "/" or not has_users:
            prepare = partial(real_image.prepare, workdir=workdir, has_other_users=has_users)
            self._add_layer(stage, "prepared", prepare)
        return stage

    def _in_place_of(self, name: str, reason: str) -> BuildStage:
        try:
            stage = super()._outside_base(name)
        except UnsupportedError as error:
            raise UnsupportedError(f"{reason}, and rerun. {error}") from error
        stage.update(approximations=(*stage.image.approximations, f"{reason} for a true result."))
        return stage

    def _stand_in(self, name: str) -> BuildStage:
        if not Path("/bin").is_symlink():
            raise UnsupportedError(
                "The host can stand in only if /bin links into /usr. Use Docker."
            )
        stage = BuildStage(stand_in(self._store, name, self._cancel))
        if bases.family_of(name) == "python":
            try:
                self._run(stage, _INSTALL_PIP)
            except BuildError as error:
                raise EngineError(
                    "This Python cannot give the sandbox its pip. Install the python3-venv "
                    f"package, or use Docker. It printed: {error.log[-300:]}"
                ) from error
        return stage

    def _run(self, stage: BuildStage, argv: Sequence[str]) -> None:
        if stage.image.on_host and (installs := installs_in(argv, stage.variables)):
            self._add_layer(stage, installs, partial(programs.lend, installs=installs))
        super()._run(stage, argv)

    def _stage_files(self, stage_name: str, pattern: str) -> list[Entry]:
        return real_image.without_mount_points(super()._stage_files(stage_name, pattern))

    def _add_layer(
        self, stage: BuildStage, step: object, act: Callable[[ServedSandbox], None]
    ) -> None:
        def fill(draft: Path) -> None:
            with self._open(stage.image, draft) as sandbox:
                act(sandbox)

        require_room(len(stage.image.layers) + 1)
        key = layer_key(_LAYER_FORMAT, stage.image.id, step)
        layer = self._store.layer(key, fill, self._cancel)
        stage.update(id=key, layers=(*stage.image.layers, layer))

    @contextmanager
    def _open(self, image: LocalImage, draft: Path | None = None) -> Iterator[LocalSandbox]:
        on_host = self._network == "host"
        options = SandboxOptions(network=self._network == "default")
        sandbox = LocalSandbox(
            self._store, image, options, draft=draft, building=True, host_network=on_host
        )
        with closing(sandbox), self._cancel.interrupting(sandbox.kill):
            yield sandbox


def bare_image(store: Store) -> LocalImage:
    key = layer_key(_LAYER_FORMAT, "layout")
    layer = store.layer(key, host.write_layout, Cancel())
    return LocalImage(key, layers=(layer,), env=host.base_environment())


def stand_in(store: Store, name: str, cancel: Cancel) -> LocalImage:
    """The host's files, in place of the image ``name``. A Python image still lacks pip."""
    family, bare = family_of(name), bare_image(store)
    key = layer_key(bare.id, host_state(), store.ids)
    system, packages = store.layer(key, host.write_system, cancel), official.packages_of(name)
    python = (sys.base_prefix, sys.version) if family == "python" else None
    key = layer_key(key, packages, python)
    hide = partial(programs.write_hiding, packages=packages, keep_python=bool(python))
    image = replace(bare, layers=(*bare.layers, system, store.layer(key, hide, cancel)))
    unlike = official.mismatches(name)
    if not python:
        note = f"The host's system stood in for {name}."
        return replace(image, id=key, approximations=(note, *unlike))
    key, empty = layer_key(key, "python"), f"{bare.layers[0]}/root/mnt"
    note = f"The host's system and Python {platform.python_version()} stood in for {name}."
    return replace(
        image,
        id=key,
        layers=(*image.layers, store.layer(key, host.write_python, cancel)),
        env={**image.env, "LANG": "C.UTF-8"},
        binds=(*host.python_binds(), *((empty, folder) for folder in host.package_folders())),
        approximations=(note, *unlike),
    )
