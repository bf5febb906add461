"""A local engine that may pull, with a cache of its own, and a small image for it."""

import json

import pytest

from ...small_images import bash_layer, busybox_layer


@pytest.fixture
def engine_name(monkeypatch, tmp_path, registry):
    """Docker Hub's names lead to the registry on loopback, and the user's logins are hidden."""
    monkeypatch.setenv("SEATRIAL_ENGINE", "local")
    monkeypatch.setenv("SEATRIAL_PULL", "missing")
    monkeypatch.setenv("SEATRIAL_REGISTRY_MIRROR", f"http://{registry.host}")
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    (tmp_path / "config.json").write_text("{}")
    monkeypatch.setattr("seatrial.engines.local.pull._RETRY_SECONDS", 0)
    return "local"


@pytest.fixture
def engine(new_engine):
    return new_engine()


@pytest.fixture
def docker_config(engine_name, tmp_path):
    return lambda **config: (tmp_path / "config.json").write_text(json.dumps(config))


@pytest.fixture(scope="session")
def shell_image(registry):
    """BusyBox, and the bash that Harbor needs. Its /bin is a real folder."""
    registry.push("library/busybox:plain", [busybox_layer()])
    registry.push("library/busybox:bash", [busybox_layer(), bash_layer()])
    return "busybox:bash"
