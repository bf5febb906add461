"""Finding the commands in ``commands/``, and loading only the one that is run."""

import inspect
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from seatrial._util.errors import SeatrialError
from seatrial.cli import commands
from seatrial.cli.commands import Topic
from seatrial.cli.repeats import refuse_repeats


class CommandFiles(Mapping[str, Any]):
    """Each command by its name, made from its file when it is asked for."""

    def __init__(self) -> None:
        files = (file for folder in commands.__path__ for file in Path(folder).glob("[a-z]*.py"))
        self._names = sorted(file.stem.replace("_", "-") for file in files)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, name: str) -> Any:
        if name not in self._names:
            raise KeyError(name)
        module, function = _load(name)
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command(name, context_settings=getattr(module, "CONTEXT_SETTINGS", None))(function)
        return typer.main.get_command(app)


class CommandGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**{**settings, "commands": CommandFiles()})

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, words = super().resolve_command(ctx, args)
        if command:
            refuse_repeats(command, list(words))
        return name, command, words

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Under their topics. Only docstrings are read, since making every command is slow."""
        width = max(map(len, self.commands))
        rows: dict[Topic, list[tuple[str, str]]] = {topic: [] for topic in Topic}
        for name in self.commands:
            module, function = _load(name)
            described = TyperCommand(name, help=inspect.getdoc(function))
            summary = described.get_short_help_str(formatter.width - 6 - width)
            rows[getattr(module, "TOPIC", Topic.OTHER)].append((name.ljust(width), summary))
        for topic, own in rows.items():
            with formatter.section(topic.value):
                formatter.write_dl(own)


def _load(name: str) -> tuple[ModuleType, Any]:
    stem = name.replace("-", "_")
    module = import_module(f"{commands.__name__}.{stem}")
    if not hasattr(module, stem):
        raise SeatrialError(f"{module.__file__} has no function {stem}. Name its command so.")
    return module, getattr(module, stem)
