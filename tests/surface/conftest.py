import shutil
from pathlib import Path

import pytest


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A copy of what the first release stored, as the working folder. Never edit the original.

    A script wrote its labels, and its judge was scripted.
    """
    folder = shutil.copytree(Path(__file__).parent / "formats/1", tmp_path / "project")
    monkeypatch.chdir(folder)
    return folder
