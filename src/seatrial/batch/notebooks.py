"""Reading notebooks, and the parameters that they declare."""

import ast
import json
import re
import warnings
from importlib.resources import files
from pathlib import Path
from typing import Any

from seatrial._util import pysource
from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial._util.files import UnreadableError, read_text

Notebook = dict[str, Any]
"""In nbformat's version 4, with each source and text as one string."""

_TEMPLATES = Path(str(files("seatrial.batch") / "templates"))
_MAGIC = re.compile(r"(?m)^[%!].*")


def templates() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_TEMPLATES.glob("*.ipynb"))}


def find_notebook(name: str) -> Path:
    path = Path(name).expanduser()
    if path.is_file() or path.suffix == ".ipynb":
        return path
    if name in (shipped := templates()):
        return shipped[name]
    advice = f"Give a .ipynb file first, or one of: {', '.join(shipped)}."
    raise unknown_choice("notebook", name, shipped, advice)


def read_notebook(path: Path) -> Notebook:
    import nbformat

    text = read_text(path)
    try:
        with warnings.catch_warnings(action="ignore"):  # About cell IDs, which it then adds.
            faults: dict[str, Any] = {}
            node = nbformat.reads(text, 4, capture_validation_error=faults)
        if faults:
            raise faults["ValidationError"]
    except Exception as error:  # nbformat raises whatever its first wrong field leads to.
        cause = str(error).partition("\n")[0][:120]
        advice = "Open it in JupyterLab, and save it."
        raise UnreadableError(path, f"This is not a valid notebook ({cause}). {advice}") from error
    language = node.metadata.get("kernelspec", {}).get("language", "python")
    if str(language).lower() != "python":
        raise UnreadableError(path, f"This notebook is in {language}. Give one in Python.")
    notebook: Notebook = json.loads(json.dumps(node))
    return notebook


def tags_of(cell: dict[str, Any]) -> list[str]:
    return list(cell.get("metadata", {}).get("tags", ()))


def cleared(notebook: Notebook, *dropped_tags: str) -> Notebook:
    """The notebook as it was before it ran, to run in this Python."""
    cells = []
    for cell in notebook["cells"]:
        if {"papermill-error-cell-tag", *dropped_tags}.isdisjoint(tags_of(cell)):
            kept = {
                k: v for k, v in cell["metadata"].items() if k not in ("papermill", "execution")
            }
            blank: dict[str, Any] = (
                {"outputs": [], "execution_count": None} if "outputs" in cell else {}
            )
            cells.append({**cell, "metadata": kept, **blank})
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return {**notebook, "cells": cells, "metadata": {"kernelspec": kernel}}


def declared_parameters(notebook: Notebook) -> dict[str, Any]:
    """Each name that the cell tagged ``parameters`` sets, with its default if that is a literal."""
    cell = next((cell for cell in notebook["cells"] if "parameters" in tags_of(cell)), None)
    try:
        statements = pysource.parse(_MAGIC.sub("", cell["source"]) if cell else "").body
    except SyntaxError as error:
        raise SeatrialError(
            f"Line {error.lineno} of the notebook's parameters is not Python: {error.msg}. "
            "Correct it."
        ) from error
    declared = {}
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                declared[name] = _literal(value)
    return declared


def _literal(node: ast.expr | None) -> Any:
    try:
        return node and ast.literal_eval(node)
    except (ValueError, TypeError):
        return None
