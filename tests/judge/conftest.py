import pytest

from seatrial.models import client

from .endpoint import serving

KEY = "sk-test-0123456789abcdef"
RUBRIC = """\
criterion = [
    { id = "cause", text = "Mentions the rename.", points = 3 },
    { id = "fix", text = "Mentions the reopening.", points = 2 },
    { id = "blame", text = "Blames the user.", points = -1 },
]
"""


@pytest.fixture
def endpoint(monkeypatch, tmp_path):
    monkeypatch.setattr(client, "_FIRST_PAUSE_SECONDS", 0.001)
    with serving() as server:
        monkeypatch.setenv("SEATRIAL_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(tmp_path / "cache"))
        yield server


@pytest.fixture
def answers(tmp_path):
    """A folder with a rubric, and answers that score 5/5 and 2/5 with the scripted judge."""
    folder = tmp_path / "answers"
    folder.mkdir()
    (folder / "rubric.toml").write_text(RUBRIC)
    (folder / "a.md").write_text("After the rename, reopening helps.")
    (folder / "b.md").write_text("The user did the rename. <b>Bold</b>")
    return folder
