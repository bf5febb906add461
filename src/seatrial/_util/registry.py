"""Named parts: those in a package's own files, and those that other packages add."""

from collections.abc import Mapping
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Generic, TypeVar, cast

from seatrial._util.errors import SeatrialError, unknown_choice

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

T = TypeVar("T")


def defined_in(package: ModuleType, kind: type[T]) -> list[T]:
    """Each ``kind`` at the top of a package's modules, alone or in a tuple, in the files' order."""
    from pkgutil import iter_modules

    found: dict[int, T] = {}  # By identity, since one module may import another's.
    for module in iter_modules(package.__path__, f"{package.__name__}."):
        for value in vars(import_module(module.name)).values():
            members = value if isinstance(value, tuple) else (value,)
            found |= {id(member): member for member in members if isinstance(member, kind)}
    return list(found.values())


class Registry(Generic[T]):
    """The built-in parts of one kind, plus those in the entry point group ``seatrial.<kind>s``."""

    def __init__(self, kind: str, built_in: Mapping[str, T]) -> None:
        self._kind = kind
        self._built_in = built_in

    def names(self) -> list[str]:
        return list({**self._built_in, **self._plugins})

    def get(self, name: str) -> T:
        if name in self._built_in:
            return self._built_in[name]
        if name not in self._plugins:
            raise unknown_choice(self._kind, name, self.names())
        plugin = self._plugins[name]
        try:
            return cast(T, plugin.load())
        except Exception as error:
            raise SeatrialError(
                f"The {self._kind} {name!r} ({plugin.value}) failed to load: {error}. "
                "Repair or uninstall the package that adds it."
            ) from error

    @cached_property
    def _plugins(self) -> dict[str, "EntryPoint"]:
        from importlib.metadata import entry_points  # Slow, and built-in names don't need it.

        return {entry.name: entry for entry in entry_points(group=f"seatrial.{self._kind}s")}
