"""The index and the executed notebooks as pages that run no script and fetch nothing."""

import json
import logging
import re
from pathlib import Path
from urllib.parse import quote

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from seatrial import views
from seatrial._util.plain_text import plain
from seatrial.batch.notebooks import Notebook, tags_of
from seatrial.batch.results import Batch, RunResult
from seatrial.views.figures import value_text
from seatrial.views.jinja import render

HANDOUT_TAG = "handout"

_TEMPLATES = Path(views.__file__).parent / "templates" / "batch"
_IMAGE_TYPES = ("image/svg+xml", "image/png", "image/jpeg", "image/gif")
_SHOWN_TYPES = ["text/html", "text/markdown", *_IMAGE_TYPES, "text/plain"]
_MARKDOWN = MarkdownIt("commonmark").enable("table")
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
    """If some cells are tagged as a handout, it has only what they show, and stands alone."""
    handout = [cell for cell in notebook["cells"] if HANDOUT_TAG in tags_of(cell)]
    shown = {**notebook, "cells": handout or notebook["cells"]}
    cells = Markup(_cells_html(shown, with_code=not handout))
    return render("batch/notebook", run=run, cells=cells, is_handout=bool(handout), quote=quote)


def _cells_html(notebook: Notebook, *, with_code: bool) -> str:
    import nbformat
    from nbconvert import HTMLExporter
    from traitlets.config import Config

    exporter = HTMLExporter(
        config=Config(NbConvertBase=Config(display_data_priority=_SHOWN_TYPES)),
        log=logging.Logger("nbconvert", logging.ERROR),  # noqa: LOG001 - it warns of each picture
        template_name="cells",
        extra_template_basedirs=[str(_TEMPLATES)],
        default_preprocessors=[],  # With any, one output outside the schema costs the whole page.
        sanitize_html=True,
        filters={
            "clean_html": _sanitised,  # Its own drops the styles of our results.
            "markdown2html": _MARKDOWN.render,  # Its own raises at a lost attachment.
            "ansi2html": lambda text: escape(plain(text)),
        },
        exclude_input=not with_code,
        exclude_input_prompt=True,
        exclude_output_prompt=True,
    )
    # A kernel may send half of a character, which cannot be encoded.
    whole = json.loads(json.dumps(notebook, ensure_ascii=False).encode(errors="replace"))
    html, _ = exporter.from_notebook_node(nbformat.from_dict(whole), {"shown": _SHOWN_TYPES})
    return plain(html)


def _sanitised(html: str) -> str:
    return nh3.clean(plain(html), attributes=_ATTRIBUTES, attribute_filter=_unless_dead)


def _unless_dead(_tag: str, attribute: str, value: str) -> str | None:
    """A relative link starts from the notebook's folder, so from the page it leads nowhere."""
    return None if attribute == "href" and not re.match(r"[a-zA-Z]+:", value) else value
