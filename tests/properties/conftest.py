"""The same examples each run. `pytest tests/properties --hypothesis-profile=deep` tries more."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "seeded",
    max_examples=50,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.explicit, Phase.generate, Phase.shrink],
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("deep", settings.get_profile("seeded"), max_examples=500)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def folder_of():
    """A fresh folder of files for each example, which `tmp_path` would not be."""

    @contextmanager
    def make(files):
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                path = Path(folder, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)
            yield Path(folder)

    return make
