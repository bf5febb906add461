import os
from pathlib import Path

import pytest

from seatrial._util.errors import SeatrialError
from seatrial.settings import load_settings


@pytest.fixture
def file(tmp_path, monkeypatch):
    for name in ("PULL", "CACHE_DIR"):
        monkeypatch.delenv(f"SEATRIAL_{name}", raising=False)
    monkeypatch.setenv("SEATRIAL_SETTINGS", str(tmp_path / "settings.toml"))
    return tmp_path / "settings.toml"


def test_an_argument_beats_a_variable_beats_the_file(file, monkeypatch):
    assert load_settings().engine == "auto"
    file.write_text("version = 1\nat_once = 11")
    monkeypatch.setenv("SEATRIAL_AT_ONCE", "")
    assert load_settings().at_once == 11
    monkeypatch.setenv("SEATRIAL_AT_ONCE", "12")
    assert (load_settings(at_once=None).at_once, load_settings(at_once=13).at_once) == (12, 13)


def test_lists_and_folders(file, monkeypatch):
    file.write_text('allow_env = ["A", "B, C, "]\njobs_dir = "~/jobs"', encoding="utf-16")
    monkeypatch.setenv("SEATRIAL_TEMPLATES", f"a{os.pathsep}b")
    settings = load_settings()
    assert (settings.allow_env, settings.jobs_dir) == (("A", "B", "C"), Path.home() / "jobs")
    assert settings.templates == (Path.cwd() / "a", Path.cwd() / "b")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("at_once = 0", "at_once is 0. Make it a whole number"),
        ('pull = "always"', "one of missing, never"),
        ("allow_env = true", "allow_env is True. Make it text"),
        ('cache_dir = "~no-such-user/x"', "names a home folder"),
        ('engin = "local"', "Did you mean 'engine'"),
        ("version = 2", "Upgrade Seatrial"),
        ("= 1", "not valid TOML"),
    ],
)
def test_a_bad_file_is_named(file, text, said):
    file.write_text(text)
    with pytest.raises(SeatrialError, match=rf"settings\.toml.*{said}"):
        load_settings()


def test_a_bad_variable_is_named(file, monkeypatch):
    monkeypatch.setenv("SEATRIAL_AT_ONCE", "many")
    with pytest.raises(SeatrialError, match="SEATRIAL_AT_ONCE is 'many'"):
        load_settings()


def test_a_value_in_place_of_a_variables_name_is_refused_and_not_repeated():
    with pytest.raises(SeatrialError, match="names alone, and export the values") as refusal:
        load_settings(allow_env=["TOKEN=hunter2"])
    assert "hunter2" not in str(refusal.value)
