"""The index and the executed notebooks as pages that run no script and fetch nothing."""

from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup

from seatrial.batch.notebooks import Notebook, tags_of
from seatrial.batch.results import Batch, RunResult
from seatrial.results.logs import plain
from seatrial.views.jinja import render
from seatrial.views.values import value_text

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif")
_ATTRIBUTES = {
    **nh3.ALLOWED_ATTRIBUTES,
    "*": {"style", "class", "title"},
    "details": {"open"},
}


def index_page(batch: Batch) -> str:
    first = batch.runs[0].parameters
    shared = {
        name: value
        for name, value in first.items()
        if all(run.parameters.get(name) == value for run in batch.runs)
    }
    return render("batch/index", batch=batch, shared=shared, quote=quote, value_text=value_text)


def notebook_page(run: RunResult, notebook: Notebook) -> str:
    return render("batch/notebook", run=run, blocks=list(_blocks(notebook)), quote=quote)


def _blocks(notebook: Notebook) -> Iterator[tuple[str, str]]:
    """Each piece of the page, with its kind."""
    for cell in notebook["cells"]:
        if "papermill-error-cell-tag" in tags_of(cell):
            continue
        if cell["cell_type"] == "markdown":
            yield "html", _sanitised(_MARKDOWN.render(cell["source"]))
        elif cell["source"].strip():
            yield "code", cell["source"]
        yield from map(_output, cell.get("outputs", ()))


def _output(output: Mapping[str, Any]) -> tuple[str, str]:
    if output["output_type"] == "error":
        return "error", "\n".join(output["traceback"])
    data = output.get("data", {})
    if "text/html" in data:
        return "html", _sanitised(data["text/html"])
    if "text/markdown" in data:
        return "html", _sanitised(_MARKDOWN.render(data["text/markdown"]))
    if "image/svg+xml" in data:
        return "image", f"data:image/svg+xml,{quote(data['image/svg+xml'], errors='replace')}"
    if kind := next((kind for kind in _IMAGE_TYPES if kind in data), None):
        return "image", f"data:{kind};base64,{data[kind]}"
    return "text", output.get("text", data.get("text/plain", ""))


def _sanitised(html: str) -> Markup:
    return Markup(nh3.clean(plain(html), attributes=_ATTRIBUTES))
