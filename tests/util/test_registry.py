import math

import pytest

from seatrial._util.errors import SeatrialError
from seatrial._util.registry import Registry


@pytest.fixture
def registry(tmp_path, monkeypatch):
    package = tmp_path / "extra-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: extra\nVersion: 1\n")
    entries = "[seatrial.parts]\nadded = math:pi\nbroken = math:absent\nown = math:e\n"
    (package / "entry_points.txt").write_text(entries)
    monkeypatch.syspath_prepend(tmp_path)
    return Registry("part", {"own": 1})


def test_packages_add_parts_but_cannot_replace_ours(registry):
    assert registry.names() == ["own", "added", "broken"]
    assert (registry.get("own"), registry.get("added")) == (1, math.pi)


def test_a_broken_or_unknown_part(registry):
    with pytest.raises(SeatrialError, match=r"'broken' \(math:absent\) failed to load"):
        registry.get("broken")
    with pytest.raises(SeatrialError, match="Choose from: own, added, broken"):
        registry.get("zzz")
