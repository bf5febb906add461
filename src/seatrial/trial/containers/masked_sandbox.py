"""A sandbox with masks applied: what comes out is blanked, and what goes in is restored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from seatrial._util.tree import Entry, join
from seatrial.engines.protocol import Change, Command, Completed, Sandbox, Services, Wiring
from seatrial.trial.masks import Masks, is_a_number, looks_like_a_credential
from seatrial.trial.rewards import is_sound_reward


def masked(sandbox: Sandbox, masks: Masks) -> Sandbox:
    if not masks.values:
        return sandbox
    kind = _MaskedProject if isinstance(sandbox, Services) else _MaskedSandbox
    return cast("Sandbox", kind(sandbox, masks))


class _MaskedSandbox:
    def __init__(self, sandbox: Sandbox, masks: Masks) -> None:
        self._sandbox, self._masks = sandbox, masks

    def __getattr__(self, name: str) -> Any:
        """The rest of `Sandbox` carries no text."""
        return getattr(self._sandbox, name)

    def run(self, command: Command) -> Completed:
        done = self._sandbox.run(self._restored(command))
        return replace(done, output=self._masks.blank(done.output))

    def call(self, command: Command) -> int:
        return self._sandbox.call(self._restored(command))

    def put(self, entries: Sequence[Entry]) -> None:
        self._sandbox.put(self._masks.restore_tree(entries))

    def get(self, path: str) -> list[Entry] | None:
        return self._blanked(path, self._sandbox.get(self._masks.restore(path)))

    def get_contents(self, path: str) -> list[Entry] | None:
        return self._blanked(path, self._sandbox.get_contents(self._masks.restore(path)))

    def changes(self) -> list[Change]:
        return [replace(one, path=self._masks.blank(one.path)) for one in self._sandbox.changes()]

    def processes(self) -> list[str]:
        return [self._masks.blank(line) for line in self._sandbox.processes()]

    def _restored(self, command: Command) -> Command:
        return replace(command, text=self._masks.restore(command.text))

    def _blanked(self, top: str, entries: list[Entry] | None) -> list[Entry] | None:
        return entries and [self._masks_for(top, e).blank_tree([e])[0] for e in entries]

    def _masks_for(self, top: str, entry: Entry) -> Masks:
        """A reward keeps its digits and the names of its parts, unless one is a credential."""
        if not is_sound_reward(join(top, entry.path), entry.data):
            return self._masks
        values = self._masks.values.items()
        return Masks(
            {k: v for k, v in values if looks_like_a_credential(k, v) and not is_a_number(v)}
        )


class _MaskedProject(_MaskedSandbox):
    @property
    def _services(self) -> Services:
        return cast("Services", self._sandbox)

    def sidecar(self, name: str) -> Sandbox | None:
        found = self._services.sidecar(name)
        return found and masked(found, self._masks)

    def stop_main(self) -> None:
        self._services.stop_main()

    def failures(self) -> list[str]:
        return [self._masks.blank(failure) for failure in self._services.failures()]

    def wiring(self) -> Wiring:
        return self._services.wiring()
