"""The images that a Dockerfile starts from, each for the platform that its stage is built for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from seatrial._util.cancel import Cancel
from seatrial.engines.build.platforms import Platform, parse_platform, platform_of
from seatrial.engines.docker.store import Details, Store, Stored
from seatrial.engines.protocol import BuildError, ImageSource
from seatrial.task.dockerfile import Instruction, base_images, expand, global_arguments, split_from


class Bases:
    """Obtains them all, so that the builder has no cause to ask a registry."""

    def __init__(
        self,
        store: Store,
        source: ImageSource,
        steps: Sequence[Instruction],
        cancel: Cancel,
        rename: Callable[[Details], str] | None = None,
    ) -> None:
        self._rename = rename
        self._store, self._timeout, self._cancel = store, source.timeout, cancel
        self._asked = parse_platform(source.platform) if source.platform else None
        self._variables = global_arguments(steps, dict(source.arguments))
        self._names = set(base_images(steps, dict(source.arguments)))
        self._found: dict[tuple[str, Platform | None], Stored] = {}
        self.steps = [self._pinned(step) for step in steps]
        """They name each image as the daemon holds it."""

    @property
    def details(self) -> dict[str, Details]:
        return {stored.reference: stored.details for stored in self._found.values()}

    def _pinned(self, step: Instruction) -> Instruction:
        try:
            if step.keyword == "FROM":
                return self._pinned_stage(step)
            mounts = tuple(map(self._pinned_origin, step.mounts))
            return replace(step, flags=self._pinned_origin(step.flags), mounts=mounts)
        except BuildError as error:
            error.line = step.line
            raise

    def _pinned_stage(self, step: Instruction) -> Instruction:
        name, alias = split_from(step, self._variables)
        is_image = name in self._names
        self._names -= {alias}  # From here on, that name is the stage's.
        if not is_image:
            return step
        own = expand(step.flags.get("platform", ""), self._variables)
        asked = parse_platform(own, self._store.native) if own else self._asked
        reference, details = self._obtain(name, asked)
        if reference == name and not own and (asked or self._store.native).suits(details):
            return step
        text = f"{reference} AS {alias}" if alias else reference
        flags = {"platform": str(platform_of(details))}
        return replace(step, text=text, flags=flags, stands_for=str(step))

    def _pinned_origin(self, table: Mapping[str, str]) -> Mapping[str, str]:
        name = expand(table.get("from", ""), self._variables)
        if name not in self._names:
            return table
        # Such a step cannot name a platform, and BuildKit asks the registry if the image's differs.
        only = self._store.native if self._store.settings.pull == "never" else None
        reference = self._obtain(name, self._asked or only).reference
        return table if reference == name else {**table, "from": reference}

    def _obtain(self, name: str, asked: Platform | None) -> Stored:
        if (name, asked) not in self._found:
            reference, details = self._store.obtain(name, asked, self._timeout, self._cancel)
            reference = self._rename(details) if self._rename else reference
            self._found[name, asked] = Stored(reference, details)
        return self._found[name, asked]
