"""Small notebooks, made to order."""

import json
import textwrap

import nbformat
from nbformat.v4 import new_code_cell, new_notebook


def write_notebook(path, parameters, *sources):
    cells = [new_code_cell(textwrap.dedent(source)) for source in (parameters, *sources)]
    cells[0].metadata.tags = ["parameters"]
    nbformat.write(new_notebook(cells=cells), path)
    return path


def runs_in(done):
    """What `batch --json` printed, by name."""
    return {run["name"]: run for run in json.loads(done.stdout)["notebooks"]}
