"""What the tables of ``seatrial.toml`` are built from."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict


def _require_words(text: str) -> str:
    if not text.strip(" .…"):
        raise ValueError("say why, in a few words")
    return text


def _require_plain_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise ValueError("use up to 100 letters, digits, dots, - and _")
    return name


def require_different(kind: str, names: list[str]) -> None:
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"two {kind} are named {twice}")


Reason = Annotated[str, AfterValidator(_require_words)]
Name = Annotated[str, AfterValidator(_require_plain_name)]


class StrictTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
