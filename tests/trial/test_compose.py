"""Compose tasks, on real containers."""

import json
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest

import seatrial as st
from seatrial.cache.owner import Owner
from seatrial.engines.choice import choose_engine
from seatrial.engines.docker.client import connect
from seatrial.engines.docker.leftovers import OWNER_LABEL
from seatrial.settings import load_settings
from seatrial.task.loader import load_task
from seatrial.trial.agents.scripts import Oracle
from seatrial.trial.containers.container import open_job_context
from seatrial.trial.result_cache import ResultCache
from seatrial.trial.variables import HostVariables
from seatrial.views.trial import trial_view

pytestmark = pytest.mark.docker

FILE = "environment/docker-compose.yaml"

LEDGER = {
    FILE: """\
        services:
          main:
            depends_on: {ledger: {condition: service_healthy}}
            environment: ["GREETING=${GREETING} $${not} ${MEMORY} ${TOKEN:-none}"]
            volumes: ["./data:/data", "./note.txt:/note.txt:ro", "shared:/shared",
                      "${HOST_AGENT_LOGS_PATH}:${ENV_AGENT_LOGS_PATH}"]
            secrets: [word]
          ledger:
            build: {context: ledger, dockerfile: Other, args: {PORT: "81"}, target: server}
            container_name: books
            ports: ["8080:81"]
            healthcheck: {test: "test -e /tmp/ready", interval: 100ms, retries: 300}
          frail:
            image: debian:bookworm-slim
            command: [sh, -c, "until test -e /shared/new; do sleep .05; done;
                               echo fell | tee /out/log; exit 3"]
            volumes: ["shared:/shared", "${HOST_ARTIFACTS_PATH}:/out"]
        volumes: {shared: {name: fixed-name}}
        secrets: {word: {environment: GREETING}}
    """,
    "environment/data/a.txt": "a\n",
    "environment/note.txt": "note\n",
    "environment/ledger/Other": """\
        FROM python:3.11-slim AS server
        ARG PORT
        ENV PORT=$PORT
        COPY serve.py /
        CMD ["python", "/serve.py"]
        FROM seatrial-absent:1
    """,
    "environment/ledger/serve.py": """\
        import os, socket
        server = socket.create_server(("", int(os.environ["PORT"])))
        open("/tmp/ready", "w").close()
        while True:
            with server.accept()[0] as client:
                with open("/tmp/entries", "ab") as file:
                    file.write(client.recv(99))
                client.sendall(b"ok\\n")
    """,
    "task.toml": """\
        artifacts = [{ source = "/tmp/sorted", service = "ledger" }, "/app/seen"]
        [environment]
        memory_mb = 300
        env = { GREETING = 'a "$b"' }
        [verifier]
        environment_mode = "separate"
        collect = [
          { service = "ledger", command = "sort /tmp/entries > /tmp/sorted; ! getent hosts main" },
          { service = "nobody", command = "true" },
        ]
    """,
    "solution/solve.sh": """\
        #!/bin/bash
        for host in ledger books; do exec 3<>/dev/tcp/$host/81; echo $host >&3; read <&3; done
        { echo "$GREETING"; cat /data/a.txt /note.txt /run/secrets/word; } > /app/seen
        echo changed > /data/a.txt; echo new > /shared/new
        echo x > /note.txt || echo ' read-only' >> /app/seen
        while getent hosts frail; do sleep 0.05; done
    """,
    "tests/Dockerfile": "FROM debian:bookworm-slim\nCOPY test.sh /tests/\n",
    "tests/docker-compose.yaml": """\
        services:
          judge: {image: "debian:bookworm-slim", command: sleep infinity}
    """,
    "tests/test.sh": """\
        #!/bin/bash
        getent hosts judge && [[ $(echo $(</tmp/sorted)) == "books ledger" ]]
        echo $((!$?)) > /logs/verifier/reward.txt
    """,
}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "docker")
    monkeypatch.setenv("SEATRIAL_PULL", "never")
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("SEATRIAL_ALLOW_COMPOSE", raising=False)


@pytest.fixture
def left(tmp_path):
    """The kinds of thing on the daemon that were made with this test's cache."""
    with closing(Owner(tmp_path / "cache")) as owner:
        prefix = owner.name.partition("-")[0]

    def find():
        wanted = {"filters": {"label": OWNER_LABEL}}
        with connect() as api:
            found = {
                "container": api.containers(all=True, **wanted),
                "network": api.networks(**wanted),
                "volume": api.volumes(**wanted)["Volumes"] or [],
            }
        labels = ((kind, item["Labels"]) for kind in found for item in found[kind])
        return {kind for kind, label in labels if label[OWNER_LABEL].startswith(prefix)}

    return find


@pytest.fixture
def error(make_task):
    def run(compose, files=()):
        trial = st.load(make_task({FILE: compose, **dict(files)})).run("nop").trials[0]
        assert trial.reward is None
        return trial.error

    return run


@pytest.mark.slow
def test_two_trials_at_once_with_sidecars_mounts_and_a_compose_verifier(
    make_task, left, monkeypatch
):
    monkeypatch.setenv("TOKEN", "the host's")
    monkeypatch.setenv("SEATRIAL_AT_ONCE", "2")
    path = make_task(LEDGER)
    trials = st.load(path).run("oracle", k=2).trials
    assert [(trial.reward, trial.error) for trial in trials] == [(1, None)] * 2
    trial = trials[0]
    # task.toml's variables go over the Compose file's.
    seen = 'a "$b"\na\nnote\na "$b" read-only\n'
    assert (trial.path / "artifacts/app/seen").read_text() == seen
    assert (path / "environment/data/a.txt").read_text() == "a\n"
    changed = {change.path: change.kind for change in trial.changes}
    assert changed.pop("/logs/artifacts/log") == "added"
    assert (trial.path / "artifacts/logs/artifacts/log").read_text() == "fell\n"
    assert changed == {"/app/seen": "added", "/data/a.txt": "modified", "/shared/new": "added"}
    manifest = json.loads((trial.path / "artifacts/manifest.json").read_text())
    assert [(item["service"], item["status"]) for item in manifest][-1] == ("ledger", "ok")
    # The ledger's hook fails if main still runs.
    assert [note for note in trial.notes if "hook" in note] == [
        "The collect hook `true` failed: there is no service nobody"
    ]
    assert "The service frail ended with code 3 during the trial. fell" in trial.notes
    shown = trial_view(trial)
    assert "From ledger" in shown
    assert "books\nledger" in shown
    assert any("was not given TOKEN" in note for note in trial.notes)
    assert not left()


def test_results_are_keyed_on_every_service_and_mounted_file(make_task):
    def key(changes):
        task = load_task(make_task({**LEDGER, **changes}))
        with open_job_context(load_settings()) as context:
            return ResultCache(context, reads=True).agent_key(task, Oracle().script(task, context))

    edits = [
        {},
        {"environment/.dockerignore": "*"},  # From here on, main's image is always the same.
        {"environment/ledger/serve.py": "pass"},
        {"environment/note.txt": "other"},
        {FILE: LEDGER[FILE].replace("100ms", "200ms")},
    ]
    keys = [key(edit) for edit in edits][1:]
    assert len(set(keys)) == len(keys)
    assert key({}) == keys[0]


def test_a_host_variable_needs_consent(make_task, monkeypatch):
    monkeypatch.setenv("TOKEN", 'a"$b\\n\n')
    path = make_task(
        {
            FILE: "services: {main: {environment: ['COPY=${TOKEN}$$x', 'BLANK=${NOT_SET}']}}",
            "solution/solve.sh": '#!/bin/bash\nprintf %s "$COPY|$BLANK|$TOKEN"\n',
        }
    )
    assert HostVariables(()).withheld(load_task(path)) == ["TOKEN"]
    refused = st.load(path).run("oracle").trials[0].error
    assert refused.kind == "HostVariableError"
    assert "docker-compose.yaml asks for the host variable TOKEN" in refused.message
    trial = st.load(path).run("oracle", allow_env=["TOKEN"]).trials[0]
    # Only the exact value becomes its mask.
    assert (trial.path / "agent/oracle.txt").read_text() == "*f981~\n$x||"


def test_all_that_reaches_the_host_is_refused_by_name(error, tmp_path, left):
    (tmp_path / "task/environment").mkdir(parents=True)
    (tmp_path / "task/environment/link").symlink_to(tmp_path)
    refused = error("""\
        services:
          main: {privileged: true, network_mode: host, cap_add: [SYS_ADMIN], pid: host}
          linked: {image: x, volumes: ["./link:/a", "~/folder:/b", "disk:/c", "theirs:/d"]}
          built: {build: ../..}
        volumes:
          disk: {driver_opts: {type: none, o: bind, device: /nowhere}}
          theirs: {external: true}
    """)
    assert refused.kind == "UnsupportedTaskError"
    keys = refused.message.partition("SEATRIAL_ALLOW_COMPOSE=")[2].rstrip(".").split(",")
    expected = "build cap_add driver external network_mode pid privileged volumes"
    assert sorted(keys) == expected.split()
    assert "environment/link" in refused.message
    assert "~/folder" in refused.message
    assert not left()


@pytest.mark.parametrize(
    "files",
    [
        {FILE: "services: {main: {env_file: ../../outside}}"},
        {FILE: "services: {main: {env_file: [{path: '${X:-../../outside}'}]}}"},
        {FILE: "include: [../../outside]"},
        {
            FILE: "services: {main: {extends: {file: more/base.yaml, service: base}}}",
            "environment/more/base.yaml": "services: {base: {env_file: ../../../outside}}",
        },
    ],
)
def test_compose_reads_no_file_outside_the_task(error, files):
    refused = error(files[FILE], files)
    assert (refused.kind, "../outside" in refused.message) == ("UnsupportedTaskError", True)


def test_harbor_mounts_a_host_folder_only_with_consent(harbor, make_task, tmp_path, monkeypatch):
    (tmp_path / "mine").mkdir()
    compose = f"services: {{main: {{stop_signal: SIGKILL, volumes: ['{tmp_path}/mine:/app']}}}}"
    task = st.load(make_task({FILE: compose}))
    with pytest.raises(st.SeatrialError, match="SEATRIAL_ALLOW_COMPOSE=volumes"):
        task.run("harbor:oracle")
    assert not (tmp_path / "mine/out.txt").exists()
    monkeypatch.setenv("SEATRIAL_ALLOW_COMPOSE", "volumes")
    assert task.run("harbor:oracle").trials[0].reward == 1
    assert (tmp_path / "mine/out.txt").exists()


def test_with_consent_a_host_folder_is_really_mounted(make_task, tmp_path, monkeypatch):
    (tmp_path / "mine").mkdir()
    monkeypatch.setenv("SEATRIAL_ALLOW_COMPOSE", "volumes")
    path = make_task({FILE: "services: {main: {volumes: ['../../mine:/app']}}"})
    assert st.load(path).run("oracle").trials[0].reward == 1
    assert (tmp_path / "mine/out.txt").read_text() == "done\n"


@pytest.mark.parametrize(
    ("compose", "kind", "words"),
    [
        ("services: [", "InvalidTaskError", "docker-compose.yaml:1: This is not valid YAML"),
        ("services: {main: {imag: x}}", "SandboxBuildFailedError", "imag"),
        ("services: {db: {build: db}}", "SandboxBuildFailedError", "environment/db/Dockerfile:2"),
        ("services: {db: {image: seatrial-absent}}", "SandboxBuildFailedError", "docker pull"),
        (
            (
                "services: {main: {depends_on: {db: {condition: service_completed_successfully}}}, "
                "db: {image: 'debian:bookworm-slim', command: [sh, -c, 'echo no disk; exit 3']}}"
            ),
            "EnvironmentStartError",
            "db last printed:\n    no disk",
        ),
    ],
)
def test_a_fault_is_named(error, left, compose, kind, words):
    found = error(compose, {"environment/db/Dockerfile": "FROM debian:bookworm-slim\nCOPY no /\n"})
    assert (found.kind, words in found.message) == (kind, True), found.message
    assert not left()


@pytest.mark.local
def test_another_engine_refuses_by_name(error, monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "local")
    refused = error("services: {}")
    assert refused.kind == "UnsupportedTaskError"
    assert "The local engine cannot run Compose tasks" in refused.message


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_nothing_stays_after_cancelling_or_after_death_and_clean(make_task, left, how):
    never_healthy = """\
        services:
          main: {volumes: ["data:/data"], healthcheck: {test: "false", interval: 1h}}
        volumes: {data: }
    """
    argv = [sys.executable, "-m", "seatrial", "run", make_task({FILE: never_healthy}), "-a", "nop"]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        deadline = time.monotonic() + 90
        while len(left()) < 3 and time.monotonic() < deadline:
            time.sleep(0.1)
        was_there = left()
        process.send_signal(how)
    assert was_there == {"container", "network", "volume"}
    if how == signal.SIGKILL:
        with closing(choose_engine(load_settings()).engine) as engine:
            engine.clean(images=False)
    assert not left()
