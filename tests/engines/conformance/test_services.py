"""Services find each other by name, or the engine says that they cannot."""

from contextlib import closing

import pytest

import seatrial as st
from seatrial.engines.choice import choose_engine
from seatrial.settings import load_settings


@pytest.mark.docker
def test_a_sidecar_is_found_by_name_or_the_trial_is_refused(make_task, monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "docker")
    files = {
        "environment/docker-compose.yaml": """\
            services:
              db: {image: "debian:bookworm-slim", command: sleep infinity}
        """,
        "task.toml": 'environment.network_mode = "no-network"',
        "tests/test.sh": "#!/bin/bash\ngetent hosts db\necho $((!$?)) > /logs/verifier/reward.txt",
    }
    [trial] = st.load(make_task(files)).run("nop").trials
    with closing(choose_engine(load_settings()).engine) as engine:
        may_lack_dns = engine.description.startswith("Podman")
    if may_lack_dns and trial.error:
        assert (trial.reward, trial.error.kind) == (None, "UnsupportedTaskError")
        assert "aardvark-dns" in trial.error.message
    else:
        assert trial.reward == 1
