"""The reader as one file. Each page is packed, and unpacked only when it is opened."""

import base64
import gzip
import hashlib
from pathlib import Path

from markupsafe import Markup

from seatrial.views.analysis import render_analysis
from seatrial.views.bundles import read_bundle
from seatrial.views.output_files import write_output
from seatrial.views.reader.reader import Reader


def write_report(reader: Reader, file: Path) -> None:
    script = read_bundle("reader/report.js")
    pages = [(name, _packed(reader.answer(name))) for name in reader.page_names()]
    # The page's policy lets this script run, and nothing else run or load.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    html = render_analysis(
        "reader/report", title=reader.title, pages=pages, script=Markup(script), digest=digest
    )
    write_output(file, html)


def _packed(page: str) -> Markup:
    data = gzip.compress(page.encode(errors="replace"), compresslevel=6, mtime=0)
    return Markup(base64.b64encode(data).decode())
