"""Each phase reaches only what it asks for. The outside is a listener on the daemon's bridge."""

from contextlib import closing
from ipaddress import IPv4Address
from pathlib import Path

import pytest

import seatrial as st
from seatrial._util.cancel import Cancel
from seatrial.engines.choice import choose_engine
from seatrial.engines.protocol import Command, ImageSource, SandboxOptions
from seatrial.settings import load_settings
from seatrial.task.loader import load_task
from seatrial.trial.containers.container import open_job_context, start_container

pytestmark = [pytest.mark.docker, pytest.mark.slow]

LISTEN = "perl -MIO::Socket -e '$s = IO::Socket::INET->new(LocalPort => 81, Listen => 99); sleep'"
COMPOSE = f"""\
    services:
      main: {{depends_on: {{peer: {{condition: service_healthy}}}}}}
      peer:
        image: debian:bookworm-slim
        command: >-
          {LISTEN.replace("$", "$$")}
        healthcheck: {{test: "grep -q :0051 /proc/net/tcp", interval: 200ms, retries: 99}}
"""


@pytest.fixture(scope="module")
def outside():
    with closing(choose_engine(load_settings(engine="docker")).engine) as engine:
        image = engine.build(ImageSource(Path(), "debian:bookworm-slim"), Cancel())
        with closing(engine.start(image, SandboxOptions(network=True))) as box:
            wait = "until : </dev/tcp/127.0.0.1/81; do sleep 0.05; done 2>/dev/null"
            text = f"{LISTEN} &>/dev/null & {wait}; hostname -i"
            yield box.run(Command(text, timeout=60)).output.strip()


@pytest.fixture
def reached(make_task, outside):
    """What the agent reached, what a hook in the sidecar did, and what the tests did."""

    def run(config, compose=None, **options):
        def probe(name, host):
            return f"timeout 5 bash -c ': </dev/tcp/{host}/81' 2>/dev/null && echo {name}; "

        look = probe("outside", outside) + (probe("peer", "peer") if compose else "")
        hook = f'{{ service = "peer", command = "({probe("outside", outside)}) > /tmp/seen" }}'
        files = {
            "task.toml": f'artifacts = [{{ source = "/tmp/seen", service = "peer" }}]\n'
            f"verifier.collect = [{hook}]\n{config}",
            "environment/docker-compose.yaml": compose,
            "solution/solve.sh": f"#!/bin/bash\n{look}true\n",
            "tests/test.sh": f"#!/bin/bash\n{look}echo 1 > /logs/verifier/reward.txt\n",
        }
        [trial] = st.load(make_task(files)).run("oracle", engine="docker", **options).trials
        assert trial.reward == 1, trial.error
        sidecar = (trial.path / "artifacts/tmp/seen").read_text() if compose else ""
        return [text.split() for text in (trial.agent_output, sidecar, trial.verifier_output)]

    return run


def test_one_container_by_phase(reached):
    assert reached('agent.network_mode = "no-network"') == [[], [], ["outside"]]


def test_an_empty_allowlist_allows_nothing(reached):
    config = 'environment.network_mode = "allowlist"\nagent.network_mode = "public"'
    assert reached(config) == [["outside"], [], []]


def test_services_stay_together_while_the_outside_comes_and_goes(reached):
    seen = reached('agent.network_mode = "no-network"', COMPOSE)
    assert seen == [["peer"], ["outside"], ["outside", "peer"]]


def test_network_none_holds_for_a_service_with_its_own_network_mode(reached):
    compose = COMPOSE.replace("image:", "network_mode: bridge\n        image:")
    assert reached("", compose, network="none") == [[], [], []]


def test_the_default_route_leads_to_the_host_only_while_connected(make_task):
    files = {
        "environment/docker-compose.yaml": "services: {}",
        "task.toml": 'environment.network_mode = "no-network"\nagent.network_mode = "public"',
    }
    task = load_task(make_task(files))

    def leads_to_the_host(box):
        rows = map(str.split, box.run(Command("cat /proc/net/route")).output.splitlines())
        gateways = [IPv4Address(bytes.fromhex(row[2])[::-1]) for row in rows if row[1] == "0" * 8]
        return any(f"-- {g}\n" in Path("/proc/net/fib_trie").read_text() for g in gateways)

    with (
        open_job_context(load_settings(engine="docker")) as context,
        start_container(context, task, task.environment, []) as container,
    ):
        assert not leads_to_the_host(container.sandbox)
        with container.phase(connected=True):
            assert leads_to_the_host(container.sandbox)
        assert not leads_to_the_host(container.sandbox)


@pytest.mark.parametrize("table", ["environment", "agent", "verifier", "verifier.environment"])
def test_an_allowlist_is_refused_before_the_agent_runs(make_task, table):
    config = f'[{table}]\nnetwork_mode = "allowlist"\nallowed_hosts = ["a.test"]\n'
    [trial] = st.load(make_task({"task.toml": config})).run("oracle", engine="docker").trials
    assert (trial.error.kind, trial.agent_output) == ("UnsupportedTaskError", "")
    assert "--agent harbor:NAME" in trial.error.message
