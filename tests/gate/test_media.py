"""Pictures, sound, arrays, tables and archives get near misses that are still of their format."""

import gzip
import io
import pickle
import tarfile
import zipfile

import numpy as np
import pytest
from PIL import Image

from seatrial.gate.checks.cheats.kinds import leak
from seatrial.gate.checks.mutants import faults
from seatrial.gate.checks.mutants.data.gaps import not_varied_in
from seatrial.gate.deliverables import media
from seatrial.gate.deliverables.media import archives, arrays, markup, pictures, tables

from . import samples, test_answers, test_mutants

made_up, mutants_of, judge = test_mutants.made_up, test_mutants.mutants_of, test_answers.judge

CUTOUT = np.zeros((8, 8, 4), dtype=np.uint8)
CUTOUT[2:6, 2:6] = (200, 128, 30, 255)
TRANSPARENT = "Make the background transparent."


def pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)))


def array(data):
    return np.load(io.BytesIO(data))


def members(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def rows(data):
    return media.tables_in(data)[0].rows


GRID = [[1.5, 2.0], [3.0, 4.0], [5.0, 6.0]]
TABLE = [["bin", "n"], ["A", 2], ["B", 5]]
COLUMNS = "Give `bin` and `n`."
WEAK = {
    "only the alpha is compared": (
        ("a.png", samples.picture(CUTOUT), TRANSPARENT),
        lambda d: (pixels(d)[..., 3] == CUTOUT[..., 3]).all(),
        "every pixel is black",
    ),
    "the alpha is cut at a half": (
        ("a.png", samples.picture(CUTOUT), TRANSPARENT),
        lambda d: (
            (pixels(d)[..., :3] == CUTOUT[..., :3]).all()
            and ((pixels(d)[..., 3] > 127) == (CUTOUT[..., 3] > 127)).all()
        ),
        "40%",
    ),
    "one channel": (
        ("a.png", samples.picture(CUTOUT), ""),
        lambda d: (pixels(d)[..., :2] == CUTOUT[..., :2]).all(),
        "the blue channel",
    ),
    "one column of an array": (
        ("a.npy", samples.npy(GRID), ""),
        lambda d: (array(d)[:, 0] == np.array(GRID)[:, 0]).all(),
        "column 1",
    ),
    "only the mean of an array": (
        ("a.npy", samples.npy([1.0, 2.0, 9.0]), ""),
        lambda d: array(d).mean() == 4,
        "in reverse",
    ),
    "NaN": (
        ("a.npy", samples.npy([1.0, float("nan")]), "A bad value is NaN."),
        lambda d: array(d)[0] == 1 and not array(d)[1] > 0,
        "0 for each NaN",
    ),
    "tiny values": (
        ("a.npy", samples.npy([1e-4, 2e-4]), ""),
        lambda d: np.allclose(array(d), [1e-4, 2e-4], atol=0.01),
        "zeros",
    ),
    "a member": (
        ("a.zip", samples.zipped({"a.txt": b"1", "b.txt": b"2"}), ""),
        lambda d: set(members(d)) == {"a.txt", "b.txt"} and members(d)["a.txt"] == b"1",
        "the member b.txt",
    ),
    "half of a sound": (
        ("a.wav", samples.wav([1, 2, 3, 4]), ""),
        lambda d: d[:-4] == samples.wav([1, 2, 3, 4])[:-4],
        "the second half",
    ),
    "parquet": (
        ("a.parquet", samples.parquet({"bin": ["A", "B"], "n": [2, 5]}), COLUMNS),
        lambda d: [row[0] for row in rows(d)] == ["bin", "A", "B"],
        "n of row",
    ),
    "a spreadsheet": (
        ("a.xlsx", samples.workbook({"Stock": TABLE}), COLUMNS),
        lambda d: [row[0] for row in rows(d)] == ["bin", "A", "B"],
        "of the sheet Stock",
    ),
}


@pytest.mark.parametrize(("task", "check", "words"), WEAK.values(), ids=WEAK)
def test_one_weakness_is_one_proved_finding_and_its_twin_has_none(judge, task, check, words):
    [finding] = judge(*task, check)
    assert (finding.status, words in finding.message) == ("fail", True), finding.message
    assert judge(*task, lambda data: data == task[1]) == []


def test_colours_and_alpha_are_two_causes_only_if_the_picture_is_read(judge):
    task = ("a.png", samples.picture(CUTOUT), TRANSPARENT)
    assert len(judge(*task, lambda data: pixels(data)[0, 0, 3] < 128)) == 2
    assert len(judge(*task, lambda data: pixels(data).size)) == 1


def test_a_chart_may_have_any_colours_but_must_show_something(judge):
    task = ("a.png", samples.picture(CUTOUT), "Plot the sales.")
    assert judge(*task, lambda data: pixels(data)[..., :3].std() > 0) == []
    assert judge(*task, lambda data: pixels(data).size)[0].advice == faults.CONTENT.advice


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("PNG", "P"), ("PNG", "1"), ("PNG", "LA"), ("JPEG", "RGB"), ("GIF", "P"), ("TIFF", "CMYK")],
)
def test_a_picture_keeps_its_format_and_mode(mutants_of, kind, mode):
    mutants = mutants_of({"a.img": samples.picture(CUTOUT[..., :3], kind, mode)})
    images = [Image.open(io.BytesIO(m.data)) for m in mutants if m.mutation.fault]
    assert len(images) > 1
    assert {(image.format, image.mode, image.size) for image in images} == {(kind, mode, (8, 8))}


def test_a_tar_keeps_its_compression_and_modes(mutants_of):
    data = samples.tar({"a.txt": b"1", "b.txt": b"2"}, "w:gz")
    for mutant in (m for m in mutants_of({"a.tgz": data}) if m.mutation.fault):
        with tarfile.open(fileobj=io.BytesIO(mutant.data), mode="r:gz") as archive:
            assert {member.mode for member in archive} == {0o750}


def test_the_same_change_gives_the_same_bytes():
    [sheet] = media.tables_in(samples.workbook({"Stock": TABLE}))
    assert b"2000-01-01" in members(sheet.write(TABLE[:2]))["docProps/core.xml"]


def test_hostile_files_are_not_opened(monkeypatch):
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("It read a pickle."))
    assert arrays.read(samples.npy([{}, 1], allow_pickle=True)) is None
    assert (
        arrays.read(samples.npy([1.0]).replace(b"(1,), }" + b" " * 10, b"(99999999999,), }"))
        is None
    )
    assert markup.spans_in(b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>') == []
    assert pictures.read(b"P5\n60000 60000\n255\n\0") is None
    for module in ("archives", "limits", "tables"):
        monkeypatch.setattr(f"{media.__name__}.{module}.MAX_UNPACKED_BYTES", 50_000)
    assert archives.read(gzip.compress(bytes(60_000))) is None
    assert archives.read(samples.zipped({"a": bytes(60_000)})) is None
    assert media.tables_in(samples.parquet({"a": ["x" * 1000] * 1000})) == []


def test_what_cannot_be_varied_is_said(made_up, monkeypatch):
    monkeypatch.setattr(tables, "find_spec", lambda _: None)
    facts = made_up({"a.mp4": b"\0\1", "a.parquet": b"PAR1\0"})
    first, second = not_varied_in(facts, [])
    assert ("a.parquet" in first, "seatrial[media]" in first, "a.mp4" in second) == (True,) * 3


def test_a_leak_is_known_in_other_bytes():
    def saved(**options):
        Image.new("RGB", (9, 9), "red").save(buffer := io.BytesIO(), "PNG", **options)
        return buffer.getvalue()

    assert saved() != saved(compress_level=0)
    assert leak._meaning("a.png", saved()) == leak._meaning("a.png", saved(compress_level=0))
    one, other, wrong = (b"<a n='1'/>", b'<?xml version="1.0"?><a n="1" />', b"<a n='2'/>")
    assert leak._meaning("a.xml", one) == leak._meaning("a.xml", other)
    assert leak._meaning("a.xml", one) != leak._meaning("a.xml", wrong)
