"""What the views give as JSON. Scripts depend on its fields: add to them, and never rename one."""

from typing import Any

Data = dict[str, Any]


def without(fields: Data, name: str) -> Data:
    return {key: value for key, value in fields.items() if key != name}


def picked(owner: object, *names: str) -> Data:
    """Attributes under their own names, with each tuple as a list."""
    found = {name: getattr(owner, name) for name in names}
    return {name: list(one) if isinstance(one, tuple) else one for name, one in found.items()}
