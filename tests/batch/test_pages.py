"""An executed notebook as a page."""

import pytest
from bs4 import BeautifulSoup

from seatrial.batch.pages import notebook_page
from seatrial.batch.results import RunResult

MARKUP = "<script>x()</script><i>&amp;"


def cell(source="1", *outputs, kind="code", **more):
    ran = {"outputs": list(outputs), "execution_count": 1} if kind == "code" else {}
    return {"cell_type": kind, "source": source, "metadata": {}, **ran, **more}


def shown(data):
    return {"output_type": "display_data", "data": data, "metadata": {}}


def page(*cells):
    notebook = {"cells": list(cells), "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return BeautifulSoup(notebook_page(RunResult("n", {}), notebook), "html.parser")


def test_text_stays_text():
    stream = {"output_type": "stream", "name": "stdout", "text": f"\x1b[31m{MARKUP}"}
    error = {"output_type": "error", "ename": "E", "evalue": "", "traceback": [MARKUP]}
    plain = shown({"application/javascript": "x()", "text/plain": MARKUP})
    found = page(cell(MARKUP, stream, error, plain), cell(MARKUP, kind="raw"))
    assert [pre.text.strip() for pre in found.select("pre")] == [MARKUP] * 5
    assert not found.select("script, i")


def test_html_keeps_its_style_and_loses_what_runs_or_hides_the_rest():
    html = "<b style='color:red' onclick='x()'>bold</b><iframe></iframe><script>x()</script><!--"
    outputs = shown({"text/html": html}), shown({"text/markdown": html})
    found = page(cell(html, kind="markdown"), cell("1", *outputs), cell("# End", kind="markdown"))
    assert [b.attrs for b in found.select(".cell b")] == [{"style": "color:red"}] * 3
    assert not found.select("script, iframe, link")
    assert found.h1.text == "End"
    assert "default-src 'none'" in found.select_one("meta[http-equiv]")["content"]


def test_pictures_are_in_the_page(capfd, caplog):
    kinds = ["image/png", "image/jpeg", "image/gif", "image/svg+xml"]
    found = page(cell("1", *(shown({kind: "AAAA", "text/plain": "no"}) for kind in kinds)))
    assert [image["src"].partition(";")[0] for image in found.select("img")] == [
        f"data:{kind}" for kind in kinds
    ]
    assert (capfd.readouterr().err, caplog.text) == ("", "")


@pytest.mark.parametrize(
    "odd",
    [
        cell("1", shown({"text/html": "a", "text/plain": 5}), unknown_key=1),
        cell("\ud800", shown({"image/svg+xml": "\ud800"}), shown({"text/html": "\ud800"})),
        cell("1", shown({"application/json": {}})),
        cell("![a](attachment:gone.png)", kind="markdown"),
    ],
    ids=["outside the schema", "half a character", "nothing to show", "a lost attachment"],
)
def test_an_odd_cell_does_not_cost_the_page(odd, recwarn):
    assert page(odd, cell("# End", kind="markdown")).h1.text == "End"
    assert not recwarn.list


def test_no_link_leads_to_a_file_that_is_not_beside_the_page():
    found = page(cell("[a](guide.md) [b](https://example.org/)", kind="markdown"))
    assert [a.get("href") for a in found.select(".cell a")] == [None, "https://example.org/"]


def test_a_handout_has_only_what_its_cells_show():
    mark = cell("secret()", shown({"text/plain": "7 of 10"}), metadata={"tags": ["handout"]})
    found = page(cell("For teachers.", kind="markdown"), mark)
    assert (found.main.text.strip(), found.select("a")) == ("7 of 10", [])
