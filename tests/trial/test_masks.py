"""The value of a host variable is in nothing that is stored or shown, and no reward changes."""

import base64
import io
import json
import tarfile

import pytest

import seatrial as st
from seatrial.trial.masks import Masks

VALUE = "plum's-orchard-7731"
PART = "orchard-7731"
ASKS = """\
    artifacts = ["/app"]
    environment.env = { WORD = "${WORD}" }
    verifier.env = { WORD = "${WORD}" }
"""
SOLVE = '#!/bin/bash\nset -x\necho "$WORD" >out.txt\ntouch "$WORD.log"\n(exec -a "$WORD" sleep 9) &'
TEST = """\
    #!/bin/bash
    set -x
    [[ $(cat /app/out.txt) = "$WORD" && -e /app/$WORD.log ]]
    echo $((! $?)) > /logs/verifier/reward.txt
"""
SEPARATE = {
    "task.toml": f'{ASKS}    verifier.environment_mode = "separate"\n',
    "solution/solve.sh": SOLVE,
    "tests/test.sh": TEST,
    "tests/Dockerfile": "FROM python:3.11-slim\nCOPY . /tests\n",
}


@pytest.fixture(autouse=True)
def host(monkeypatch):
    monkeypatch.setenv("WORD", VALUE)


def leaks(*folders):
    paths = [path for folder in folders for path in folder.rglob("*")]
    assert paths
    return [p for p in paths if PART in p.name or (p.is_file() and PART.encode() in p.read_bytes())]


@pytest.mark.thorough
def test_a_printed_value_reaches_no_job_or_report(engine_name, make_task, cli, tmp_path):
    make_task(SEPARATE)
    ran = cli("run", "task", "--allow-env=WORD", "--json", "-o", "out/jobs")
    assert [trial["reward"] for trial in json.loads(ran.stdout)["trials"]] == [1]
    assert cli("report", "out/jobs", "-o", "out/report.html").returncode == 0
    assert PART not in ran.stdout + ran.stderr
    assert leaks(tmp_path / "out") == []
    [trial] = st.load_job(tmp_path / json.loads(ran.stdout)["job"]).trials
    assert "*WORD*" in trial.verifier_output


@pytest.mark.slow
def test_a_check_shows_and_caches_no_value(any_engine, make_task, cli, tmp_path, suite_cache):
    make_task(
        {**SEPARATE, "tests/test.sh": f'{TEST}    echo "$WORD" > /logs/verifier/reward.txt\n'}
    )
    (tmp_path / "out").mkdir()
    done = cli("check", "task", "-y", "--quick", "--junit=out/j.xml", "--markdown=out/m.md")
    assert done.returncode == 1
    assert "*WORD*" in done.stdout
    assert PART not in done.stdout + done.stderr
    assert leaks(tmp_path / "out", suite_cache / "checks") == []


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["shared", "separate"])
def test_the_gate_gets_the_value_back(any_engine, make_task, suite_cache, mode):
    files = {
        **SEPARATE,
        "task.toml": f'{ASKS}    verifier.environment_mode = "{mode}"\n',
        "instruction.md": "Write JSON to /app/out.json, with `word` set to $WORD, and `n` to 3.",
        "solution/solve.sh": """\
            #!/bin/bash
            printf '{"word": "%s", "n": 3}' "$WORD" | tee "$WORD.log" > out.json
        """,
        "tests/right.py": """\
            import json, os
            assert json.load(open("/app/out.json")) == {"word": os.environ["WORD"], "n": 3}
        """,
        "tests/test.sh": """\
            #!/bin/bash
            python /tests/right.py; echo $((! $?)) > /logs/verifier/reward.txt
        """,
    }
    [check] = st.load(make_task(files)).check(only="variants", allow_env="WORD").checks[-1:]
    assert (check.name, check.status) == ("variants", "pass"), check
    assert leaks(suite_cache / "checks") == []


@pytest.mark.slow
def test_a_regrade_puts_the_value_back_or_gives_no_verdict(any_engine, make_task, monkeypatch):
    job = st.load(make_task(SEPARATE)).run(allow_env="WORD")
    assert [one.after.reward for one in job.regrade(allow_env="WORD").trials] == [1]
    monkeypatch.setenv("WORD", "another-word")
    trial = job.regrade(allow_env="WORD").trials[0].after
    assert (trial.reward, trial.error.kind) == (None, "RegradeError")


@pytest.mark.slow
def test_a_reward_keeps_its_name_and_digits(any_engine, make_task, monkeypatch):
    monkeypatch.setenv("METRIC", "accuracy")
    monkeypatch.setenv("PIN", "123456")
    files = {
        "task.toml": 'verifier.env = { METRIC = "${METRIC}", PIN = "${PIN}" }',
        "tests/test.sh": '#!/bin/bash\necho "{\\"$METRIC\\": 0.$PIN}" >/logs/verifier/reward.json',
    }
    [trial] = st.load(make_task(files)).run(allow_env=["METRIC", "PIN"]).trials
    assert trial.rewards == {"accuracy": 0.123456}


@pytest.mark.slow
def test_a_dying_entry_point_is_quoted_without_the_value(engine_name, make_task):
    dockerfile = 'FROM python:3.11-slim\nENTRYPOINT ["sh", "-c", "echo $WORD; exit 3"]\n'
    task = st.load(make_task({"task.toml": ASKS, "environment/Dockerfile": dockerfile}))
    job = task.run(allow_env="WORD")
    assert "*WORD*" in job.trials[0].error.message
    assert leaks(job.path) == []


@pytest.mark.docker
@pytest.mark.slow
@pytest.mark.parametrize(
    "service",
    [
        'image: debian:bookworm-slim, command: [sh, -c, "echo $$0; exit 3", "${WORD}"]',
        'build: {context: side, args: {W: "${WORD}"}}',
    ],
    ids=["service", "build"],
)
def test_compose_is_quoted_without_the_value(make_task, service):
    files = {
        "environment/docker-compose.yaml": "services:\n  main: {depends_on: "
        f"{{side: {{condition: service_completed_successfully}}}}}}\n  side: {{{service}}}\n",
        "environment/side/Dockerfile": "FROM debian:bookworm-slim\nARG W\nRUN echo $W; exit 3\n",
    }
    job = st.load(make_task(files)).run(engine="docker", allow_env="WORD")
    assert "*WORD*" in job.trials[0].error.message
    assert leaks(job.path) == []


@pytest.mark.docker
@pytest.mark.slow
def test_what_harbor_saved_is_blanked(harbor, make_task):
    files = {
        "task.toml": 'solution.env = { WORD = "${WORD}" }',
        "environment/Dockerfile": "FROM python:3.11-slim\nWORKDIR /app\nSTOPSIGNAL SIGKILL\n",
        "solution/solve.sh": '#!/bin/bash\necho "$WORD"; echo done > /app/out.txt\n',
    }
    job = st.load(make_task(files)).run("harbor:oracle", allow_env="WORD")
    assert job.trials[0].reward == 1
    assert "*WORD*" in job.trials[0].agent_output
    assert leaks(job.path) == []


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        ("it's-a-secret", b"+ echo 'it'\\''s-a-secret'"),
        ('a"quoted-secret', b'{"key": "a\\"quoted-secret"}'),
        ("a secret/of mine", b"GET /?key=a%20secret%2Fof%20mine"),
        ("first line\nsecond-secret\n", b"log: first line\nlog: second-secret\n"),
        ("db://ada:a-long-secret@host", b"password a-long-secret was refused"),
    ],
)
def test_a_value_is_blanked_however_it_is_quoted(value, printed):
    masks = Masks({"NAME": value}, returnable=["NAME"])
    assert b"secret" not in masks.blank(printed)
    assert masks.restore(masks.blank(printed)) == printed


def test_archives_and_base64_stay_whole():
    masks, data = Masks({"WORD": VALUE}, returnable=["WORD"]), io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name in ("first", VALUE, "last"):
            archive.addfile(tarfile.TarInfo(name))
    blanked = masks.blank(base64.encodebytes(data.getvalue()))
    with tarfile.open(fileobj=io.BytesIO(base64.decodebytes(blanked))) as archive:
        assert archive.getnames() == ["first", masks.blank(VALUE), "last"]
    assert base64.decodebytes(masks.restore(blanked)) == data.getvalue()


def test_writing_a_mask_earns_no_key_that_was_not_given():
    masks = Masks({"KEY": VALUE})
    assert masks.restore(masks.blank(VALUE)) == masks.blank(VALUE) != VALUE


def test_a_shells_output_to_a_pipe_is_blanked(cli, make_task, any_engine):
    task = make_task({"task.toml": 'environment.env.WORD = "${WORD}"'})
    words = "shell", task, "--allow-env", "WORD", "-c", "echo is $WORD; echo $WORD >&2; exit 3"
    done = cli(*words, env={"WORD": "a-private-word"})
    assert (done.returncode, done.stdout[:3]) == (3, "is ")
    assert "a-private-word" not in done.stdout + done.stderr
