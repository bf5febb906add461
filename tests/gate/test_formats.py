import pytest

from seatrial.gate.deliverables import formats, layouts


@pytest.mark.parametrize(
    ("path", "data", "kind"),
    [
        ("a.JSON", b"{}", "json"),
        ("a.json", b"{", "text"),
        ("a.yml", b"a: 1", "yaml"),
        ("a.yml", b"a: &a [*a]", "text"),
        ("a.yml", b"a: 2024-13-45", "text"),
        ("a.tsv", b"a\tb", "csv"),
        ("run", b"#!/usr/bin/env python3\n", "python"),
        ("run", b"#!/bin/sh\n", "shell"),
        ("run", b"#!/usr/bin/perl\n", "code"),
        ("a.txt", b"\xff", "binary"),
        ("a", b"SQLite format 3\0", "sqlite"),
        ("a.db", None, "sqlite"),
    ],
)
def test_a_file_is_known_by_its_name_and_contents(path, data, kind):
    assert formats.kind_of(path, data) == kind


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("json", '{"a":[1,2]}'),
        ("json", '{\r\n\t"a": "é"\r\n}\r\n'),
        ("json", '{"a": "\\u00e9"}\n'),
        ("jsonl", '{"a": 1}\r\n{"a": "é"}\r\n'),
        ("csv", 'a;b\r\n1;"x;y"\r\n'),
        ("csv", "a\tb\n1\n1\t2\t3"),
        ("yaml", "b: é\r\na:\r\n- 1\r\n"),
    ],
)
def test_values_are_written_in_the_layout_that_they_came_in(kind, text):
    data = text.encode()
    assert layouts.writer_like(kind, data)(formats.parse(kind, data)) == data


@pytest.mark.parametrize(
    ("path", "one", "same", "other"),
    [
        ("a.json", b'{"a": 1, "b": 2}', b'{"b":2,"a":1}\n', b'{"a": true, "b": 2}'),
        ("a.yaml", b"2024-01-01: 1", b"{2024-01-01: 1} # Hi.", b"2024-01-01: '1'"),
        ("a.csv", b"a,b\n", b'"a",b\r\n\r\n', b"b,a\n"),
        ("a.py", b"'Old.'\nx = 1", b"'New.'\nx=1  # Hi.", b"x = 2"),
        ("a.sql", b"SELECT 1", b"-- Hi.\n SELECT 1\n", b"SELECT 2"),
        ("a.txt", b"", b"\n", None),
    ],
)
def test_meaning_ignores_layout_and_nothing_else(path, one, same, other):
    assert formats.meaning(path, one) == formats.meaning(path, same) != formats.meaning(path, other)
