"""Harbor's order of a trial, on each real engine."""

import json

import pytest

import seatrial as st
from seatrial._util.hashes import hash_tree

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("engine_name")]

PYTHON = "FROM python:3.11-slim\nWORKDIR /app\n"
SEPARATE = 'artifacts = [{}]\n[verifier]\nenvironment_mode = "separate"\n'
NOBODY = PYTHON + "RUN chmod 777 /app\n"


def reward_if(condition):
    return (
        f"#!/bin/bash\nif {condition}; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n"
    )


@pytest.fixture
def trial(make_task, tmp_path):
    def run(files=(), agent="oracle", script=None, **options):
        if script is not None:
            (tmp_path / "agent.sh").write_text(script)
            agent = "script:agent.sh"
        [result] = st.load(make_task(files)).run(agent, **options).trials
        return result

    return run


def test_the_oracle_passes_and_doing_nothing_fails(trial, engine_name):
    oracle, nop = trial(), trial(agent="nop")
    assert (oracle.reward, oracle.error, nop.reward, nop.error) == (1, None, 0, None)
    assert (oracle.engine, oracle.approximate) == (engine_name, engine_name == "local")
    assert [(change.path, change.kind) for change in oracle.changes] == [("/app/out.txt", "added")]
    assert (oracle.path / "changes/app/out.txt").read_text() == "done\n"
    assert nop.changes == ()


def test_the_agent_sees_no_tests_and_the_verifier_sees_the_solution(trial):
    files = {
        "solution/solve.sh": "[ -e /tests ] || echo $DEBIAN_FRONTEND > /app/seen",
        "tests/test.sh": reward_if("grep -q noninteractive seen && [ -x /solution/solve.sh ]"),
    }
    assert trial(files).reward == 1


def test_an_early_reward_is_cleared_but_other_planted_files_stay(trial):
    script = "cd /logs/verifier; echo 1 > reward.txt; echo {} > reward.json; echo x > note"
    result = trial(script=script)
    assert result.reward == 0
    assert (result.path / "verifier/note").exists()


def test_a_slow_background_service_gets_the_time_that_harbor_gives_it(trial):
    result = trial(script="(sleep 0.3; echo done > out.txt; sleep 60) &")
    assert result.reward == 1
    assert "left running" in " ".join(result.notes)


def test_a_failing_solution_is_still_graded(trial):
    result = trial({"solution/solve.sh": "echo done > out.txt; echo oops; exit 7"})
    assert (result.reward, result.error, result.agent_output) == (1, None, "oops\n")
    assert (result.path / "agent/exit-code.txt").read_text() == "7"


def test_a_crashed_script_has_both_a_reward_and_an_error(trial):
    result = trial(script="echo done > out.txt; echo broken; exit 3")
    assert (result.reward, result.error.kind) == (1, "NonZeroAgentExitCodeError")
    assert "broken" in result.error.message


def test_an_agent_runs_on_after_its_timeout(trial):
    files = {
        "task.toml": "[agent]\ntimeout_sec = 0.5",
        "tests/test.sh": reward_if("timeout 20 sh -c 'until [ -e out.txt ]; do sleep 0.1; done'"),
    }
    result = trial(files, script="sleep 2; touch out.txt; sleep 60")
    assert (result.reward, result.error.kind) == (1, "AgentTimeoutError")
    assert "ran on" in result.error.message


def test_a_verifier_timeout_voids_a_reward_already_written(trial):
    script = "echo 1 > /logs/verifier/reward.txt; echo waiting; sleep 60"
    result = trial({"task.toml": "[verifier]\ntimeout_sec = 1", "tests/test.sh": script})
    assert (result.reward, result.error.kind) == (None, "VerifierTimeoutError")
    assert "waiting" in result.error.message


@pytest.mark.parametrize(
    ("script", "explanation"),
    [
        (b"#!/bin/bash\r\necho 1 > /logs/verifier/reward.txt\r\n", "CRLF"),
        ("#!/bin/bash\nset -euo pipefail\nfalse\necho 0 > /logs/verifier/reward.txt", "on line 2"),
        ("#!/bin/bash\nno-such-tool && echo 1 > /logs/verifier/reward.txt", "no-such-tool"),
        ("ln -s /etc/hostname /logs/verifier/reward.txt", "wrote no reward"),
    ],
)
def test_a_missing_reward_is_explained(trial, script, explanation):
    result = trial({"tests/test.sh": script})
    assert (result.reward, result.error.kind) == (None, "RewardFileNotFoundError")
    assert explanation in result.error.message


def test_a_failed_build_names_the_line_and_quotes_the_output(trial):
    result = trial({"environment/Dockerfile": PYTHON + "RUN echo no such $((6 * 7)); exit 3\n"})
    assert (result.reward, result.error.kind) == (None, "SandboxBuildFailedError")
    assert "environment/Dockerfile:3" in result.error.message
    assert "no such 42" in result.error.message


def test_each_table_of_variables_reaches_only_its_own_phase(trial, monkeypatch):
    monkeypatch.setenv("HOST_SECRET", "secret")
    config = """
        environment.env = { ALL = "a", LITERAL = "x${HOST_SECRET}" }
        solution.env = { SOLUTION = "s" }
        verifier.env = { VERIFIER = "v" }
    """
    show = 'echo "$ALL,$LITERAL,$SOLUTION,$VERIFIER,$HOST_SECRET"\n'
    files = {"solution/solve.sh": show, "tests/test.sh": show + reward_if("true")}
    result = trial({"task.toml": config, **files})
    assert result.agent_output == "a,x${HOST_SECRET},s,,\n"
    assert result.verifier_output == "a,x${HOST_SECRET},,v,\n"


def test_a_host_variable_needs_consent(trial, monkeypatch):
    monkeypatch.setenv("HOST_TOKEN", "hunter2")
    files = {
        "task.toml": 'verifier.env = { TOKEN = "${HOST_TOKEN}" }',
        "tests/test.sh": reward_if('[ "$TOKEN" = hunter2 ]'),
    }
    assert "--allow-env HOST_TOKEN" in trial(files).error.message
    allowed = trial(files, allow_env=["HOST_TOKEN"])
    assert allowed.reward == 1
    assert not any(b"hunter2" in f.read_bytes() for f in allowed.path.parent.rglob("*.json"))


def test_users_and_a_script_without_its_run_bit(trial):
    files = {
        "task.toml": '[agent]\nuser = "nobody"',
        "environment/Dockerfile": NOBODY,
        "solution/solve.sh": "#!/bin/bash\nid -un; echo done > out.txt",
        "tests/test.sh": "id -un\n" + reward_if("[ -s out.txt ]"),
    }
    result = trial(files)
    has_one_user = any("only one user" in note for note in result.notes)
    assert (result.reward, result.verifier_output) == (1, "root\n")
    assert result.agent_output == ("root\n" if has_one_user else "nobody\n")


def test_the_healthcheck_waits_for_the_entrypoint(trial):
    config = '[environment.healthcheck]\ncommand = "test -e /up"\ninterval_sec = 0.1\nretries = 99'
    entry = """ENTRYPOINT ["sh", "-c", "(sleep 0.2; touch /up) & exec \\"$@\\"", "-"]\n"""
    files = {"task.toml": config, "environment/Dockerfile": PYTHON + entry}
    assert trial(files, script="test -e /up && echo done > out.txt").reward == 1


def test_a_failed_healthcheck_stops_the_trial(trial):
    config = '[environment.healthcheck]\ncommand = "echo down; false"\ninterval_sec = 0'
    result = trial({"task.toml": config})
    assert (result.error.kind, result.agent_output) == ("HealthcheckError", "")
    assert "failed 3 times" in result.error.message


def test_an_entrypoint_that_exits_fails_the_trial(trial):
    result = trial({"environment/Dockerfile": PYTHON + 'ENTRYPOINT ["echo", "bye"]\n'})
    assert result.reward is None
    assert "ENTRYPOINT" in result.error.message


def test_a_prebuilt_image_receives_the_environment_folder(trial):
    files = {
        "task.toml": '[environment]\ndocker_image = "python:3.11-slim"\nworkdir = "/srv"',
        "environment/Dockerfile": None,
        "environment/data/seed.txt": "x",
        "tests/test.sh": reward_if('[ -e data/seed.txt -a "$PWD" = /srv ]'),
    }
    assert trial(files, "nop").reward == 1


def test_running_out_of_memory_is_named(trial):
    script = "python -c 'import time; data = b\"x\" * 400_000_000; time.sleep(5)'"
    result = trial({"task.toml": "[environment]\nmemory_mb = 100"}, script=script)
    assert (result.reward, result.error.kind) == (0, "OutOfMemoryError")


@pytest.mark.parametrize(
    ("config", "options", "expected"),
    [
        ("", {}, ["on", "on"]),
        ("", {"network": "none"}, ["off", "off"]),
        ("environment.allow_internet = false", {}, ["off", "off"]),
        ('agent.network_mode = "no-network"', {}, ["off", "on"]),
        (
            'environment.network_mode = "no-network"\nagent.network_mode = "public"',
            {},
            ["on", "off"],
        ),
    ],
)
def test_each_phase_has_the_network_that_it_asks_for(trial, config, options, expected):
    # A way out is a default route on Docker, and a proxy on the local engine.
    look = 'grep -qP "^\\S+\\t0{8}" /proc/net/route || [ "$http_proxy" ] && echo on || echo off\n'
    files = {"solution/solve.sh": look, "tests/test.sh": look + reward_if("true")}
    result = trial({"task.toml": config, **files}, **options)
    assert (result.agent_output + result.verifier_output).split() == expected


def test_only_artifacts_reach_a_separate_verifier(trial):
    artifacts = '"/app/out.txt", { source = "/data", destination = "kept", exclude = ["*.tmp"] }'
    files = {
        "task.toml": SEPARATE.format(artifacts) + '[[verifier.collect]]\ncommand = "touch /data/h"',
        "environment/Dockerfile": PYTHON + "RUN mkdir /data && touch /data/old\n",
        "solution/solve.sh": """
            rm /data/old; touch out.txt undeclared /data/new /data/x.tmp /logs/artifacts/note
            chmod +x out.txt; sleep 60 &
        """,
        "tests/test.sh": "echo /app/* /data/* /logs/a*/*\n" + reward_if("[ -x out.txt ]"),
    }
    result = trial(files)
    assert result.verifier_output == "/app/out.txt /data/h /data/new /logs/artifacts/note\n"
    assert result.reward == 1
    assert (result.path / "artifacts/kept/new").exists()
    manifest = json.loads((result.path / "artifacts/manifest.json").read_text())
    assert [row["status"] for row in manifest] == ["ok"] * 3


def test_a_verifier_image_without_the_tests_is_explained(trial):
    result = trial({"task.toml": SEPARATE.format(""), "tests/Dockerfile": PYTHON})
    assert "COPY . /tests" in result.error.message


def test_nothing_that_comes_out_reaches_beyond_the_trial(trial, make_task, tmp_path):
    victim = tmp_path / "victim"
    victim.write_text("mine")
    files = {"task.toml": SEPARATE.format('"/app", "/link"')}
    before = hash_tree(make_task(files))
    script = f"""
        for name in /link /app/abs /logs/agent/trajectory.json /logs/agent/exit-code.txt; do
            ln -s {victim} $name
        done
        ln -s ../../../../../../victim /app/up; ln -s .. /logs/artifacts/parent
        echo done > real; ln -s real out.txt; exit 1
    """
    result = trial(files, script=script)
    assert result.reward == 1
    assert (victim.read_text(), hash_tree(tmp_path / "task")) == ("mine", before)
    assert all(path.resolve().is_relative_to(result.path) for path in result.path.rglob("*"))


@pytest.mark.release
@pytest.mark.parametrize(
    "sabotage",
    [
        "for t in tar cat find base64 head; do cp -p /bin/true $(type -P $t); done",
        "rm $(type -P tar cat find ls cp)",
        "for p in /proc/[0-9]*; do grep -qa posix $p/cmdline && kill -9 ${p##*/}; done; true",
    ],
)
def test_breaking_the_containers_tools_changes_no_reward(trial, sabotage):
    assert trial(script=f"echo done > out.txt; {sabotage}").reward == 1
    assert trial(script=sabotage).reward == 0


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            {"task.toml": 'agent = { network_mode = "allowlist", allowed_hosts = ["a.test"] }'},
            "allowlist",
        ),
    ],
)
def test_what_cannot_run_gets_a_named_error(trial, files, words):
    result = trial(files)
    assert (result.reward, result.error.kind) == (None, "UnsupportedTaskError")
    assert words in result.error.message
