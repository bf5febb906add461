"""What the views give as JSON. Scripts depend on its fields: add to them, and never rename one."""

from typing import Any

Data = dict[str, Any]


def without(fields: Data, name: str) -> Data:
    return {key: value for key, value in fields.items() if key != name}
