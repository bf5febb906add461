"""Settings: an argument wins, then a ``SEATRIAL_*`` variable, then the user's settings file."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import platformdirs

from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial._util.files import read_toml, require_version

FORMAT_VERSION = 1


def _one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return str(value)

    return parse


def _count(value: Any) -> int:
    if not str(value).isdecimal() or int(value) < 1:
        raise ValueError("a whole number, 1 or more")
    return int(value)


def _text(value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise ValueError("text, in quotes")
    return str(value)


def _url(value: Any) -> str:
    if not re.fullmatch(r"https?://[^\s/?#]+\S*", _text(value)):
        raise ValueError("an address such as http://localhost:8080/v1")
    return str(value)


def _mirror(value: Any) -> str:
    here = r"http://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?"
    if not re.fullmatch(rf"(https://[^\s/?#@]+|{here})/?", _text(value)):
        raise ValueError("an address such as https://mirror.example.com. Only loopback may be http")
    return str(value)


def _scheduler(value: Any) -> str | None:
    if _text(value) == "none":
        return None
    address = re.fullmatch(r"([a-z]+://)?[^\s/@]+:(?P<port>\d{1,5})/?", str(value))
    if not address or not 0 < int(address["port"]) < 65536:
        raise ValueError("a Dask scheduler's address, such as tcp://HOST:8786, or none")
    return str(value).rstrip("/")


def _items(value: Any, separator: str = ",") -> tuple[str, ...]:
    parts = value if isinstance(value, list | tuple) else [value]
    items = (item.strip() for part in parts for item in _text(part).split(separator))
    return tuple(filter(None, items))


def _variable_names(value: Any) -> tuple[str, ...]:
    names = _items(value)
    if any("=" in name for name in names):
        raise ValueError("names alone, and export the values")
    return names


def _folder(value: Any) -> Path:
    try:
        return Path(_text(value)).expanduser().absolute()
    except RuntimeError:
        raise ValueError("a path whose ~ names a home folder") from None


def _folders(value: Any) -> tuple[Path, ...]:
    return tuple(map(_folder, _items(value, os.pathsep)))


@dataclass(frozen=True)
class Settings:
    """How to run trials and call models, each with its parser. See ``docs/settings.md``."""

    engine: Annotated[str, _text] = "auto"
    pull: Annotated[str, _one_of("missing", "never")] = "missing"
    registry_mirror: Annotated[str | None, _mirror] = None
    build_network: Annotated[str, _one_of("default", "host", "none")] = "default"
    network: Annotated[str, _one_of("task", "none")] = "task"
    at_once: Annotated[int, _count] = min(os.cpu_count() or 1, 8)
    allow_env: Annotated[tuple[str, ...], _variable_names] = ()
    allow_compose: Annotated[tuple[str, ...], _items] = ()
    allow_links: Annotated[tuple[Path, ...], _folders] = ()
    templates: Annotated[tuple[Path, ...], _folders] = ()
    jobs_dir: Annotated[Path | None, _folder] = None
    cache_dir: Annotated[Path, _folder] = field(
        default_factory=lambda: platformdirs.user_cache_path("seatrial")
    )
    cache_mb: Annotated[int, _count] = 10_240
    base_url: Annotated[str | None, _url] = None
    key_variable: Annotated[str, _text] = "OPENAI_API_KEY"
    calls_at_once: Annotated[int, _count] = 8
    call_seconds: Annotated[int, _count] = 600
    reply_tokens: Annotated[int | None, _count] = None
    max_calls: Annotated[int | None, _count] = None
    max_tokens: Annotated[int | None, _count] = None
    max_steps: Annotated[int, _count] = 30
    max_seconds: Annotated[int | None, _count] = None
    harbor: Annotated[str, _text] = "harbor"
    scheduler: Annotated[str | None, _scheduler] = None
    chosen: frozenset[str] = field(default=frozenset(), compare=False)
    """The names of those that the user set. On a cluster, the rest are each worker's own."""
    named_folders: tuple[Path, ...] = ()
    """Those in which the user asked for the tasks. No setting: the command gives them."""


_PARSERS: dict[str, Callable[[Any], Any]] = {
    one.name: get_args(one.type)[1] for one in fields(Settings) if get_origin(one.type) is Annotated
}


def settings_file() -> Path:
    # Never a file in the working folder: a downloaded task must not grant itself host variables.
    chosen = os.environ.get("SEATRIAL_SETTINGS")
    return Path(chosen) if chosen else platformdirs.user_config_path("seatrial") / "settings.toml"


def load_settings(**given: object) -> Settings:
    """The settings in force. An argument that is None counts as not given."""
    path = settings_file()
    stored = _read_stored(path)
    values = {}
    for name, parse in _PARSERS.items():
        variable = f"SEATRIAL_{name.upper()}"
        sources = (
            (f"The option {name}", given.get(name)),
            (variable, os.environ.get(variable) or None),
            (f"{path}: {name}", stored.get(name)),
        )
        source, value = next((pair for pair in sources if pair[1] is not None), ("", None))
        if value is None:
            continue
        try:
            values[name] = parse(value)
        except ValueError as error:
            holds_a_secret = name == "allow_env" and "=" in str(value)
            shown = "given as NAME=VALUE" if holds_a_secret else repr(value)
            raise SeatrialError(f"{source} is {shown}. Make it {error}.") from error
    return Settings(**values, chosen=frozenset(values))


def _read_stored(path: Path) -> dict[str, Any]:
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises below a closed folder
        return {}
    stored = read_toml(path)
    require_version(path, stored.pop("version", FORMAT_VERSION), FORMAT_VERSION)
    for key in stored:
        if key not in _PARSERS:
            raise SeatrialError(f"{path}: {unknown_choice('setting', key, _PARSERS)}")
    return stored
