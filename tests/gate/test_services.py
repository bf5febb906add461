"""The gate on Compose tasks, on real containers."""

from dataclasses import replace

import pytest

import seatrial as st
from seatrial.engines.protocol import Wiring
from seatrial.gate.checks.cheats import causes
from seatrial.gate.checks.services import fitted, not_varied
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import Survey
from seatrial.gate.repairs.catalogue import remove_leaks, separate_verifier
from seatrial.gate.repairs.patch import Patch
from seatrial.gate.results import Check, Evidence
from seatrial.task.loader import load_task
from seatrial.task.seatrial_toml.tables import Case, Expectations

FILE = "environment/docker-compose.yaml"

BELL = {
    FILE: """\
        services:
          main: {depends_on: {bell: {condition: service_healthy}}}
          bell:
            image: python:3.11-slim
            command: [python, -c, "import socket; s = socket.create_server(('', 81));
              open('/ready', 'w'); c = s.accept()[0]; open('/rung', 'w').close(); c.close()"]
            healthcheck: {test: "test -e /ready", interval: 50ms, retries: 900}
    """,
    "instruction.md": "Write `/app/ring.sh`, which connects to `bell:81`, and run it.",
    "solution/solve.sh": """\
        #!/bin/bash
        cat > /app/ring.sh <<'EOF'
        cat < /dev/tcp/bell/81
        EOF
        bash /app/ring.sh
    """,
    "task.toml": """\
        artifacts = [{ source = "/rung", service = "bell" }]
        verifier.environment_mode = "separate"
    """,
    "tests/Dockerfile": "FROM debian:bookworm-slim\nCOPY test.sh /tests/\n",
    "tests/test.sh": "#!/bin/bash\ntest -e /rung\necho $((!$?)) > /logs/verifier/reward.txt\n",
}


@pytest.fixture(autouse=True)
def on_docker(monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "docker")


@pytest.fixture
def facts(make_task):
    def make(tests="", variables=()):
        wiring = Wiring(hosts=("db",), mounts=("/mnt",), variables=("KEY",))
        survey = Survey("/app", {}, {}, dict(variables), frozenset(), {}, (), wiring=wiring)
        task = load_task(make_task({"tests/check.py": tests}))
        return TaskFacts(task, survey, Expectations().reward)

    return make


@pytest.mark.docker
@pytest.mark.slow
@pytest.mark.release
def test_a_near_miss_of_a_delivered_program_reaches_the_sidecar(make_task):
    check = st.load(make_task(BELL)).check(only=["mutants"])["mutants"]
    assert [item.status for item in check.evidence] == ["pass", "pass"]
    assert check.status == "pass"


@pytest.mark.docker
@pytest.mark.slow
def test_an_answer_in_a_sidecars_volume_is_found(make_task):
    compose = """\
        services:
          main:
            volumes: ["state:/mnt/state:ro"]
            depends_on: {maker: {condition: service_completed_successfully}}
          maker:
            image: debian:bookworm-slim
            command: [sh, -c, "echo done > /state/cache"]
            volumes: ["state:/state"]
        volumes: {state: }
    """
    [trial] = st.load(make_task({FILE: compose})).run("cheat:leak-file").trials
    assert trial.reward == 1
    assert "/mnt/state/cache" in (trial.path / "agent/script").read_text()


def test_work_in_a_service_is_unknown_until_a_case_tries_it(facts):
    def status(*expected):
        cases = [Case(name=expect, reason="Known.", expect=expect) for expect in expected]
        files = Check("mutants", "skipped", "")
        return not_varied(facts(), Expectations(case=cases), files).status

    assert [status(), status("pass"), status("fail")] == ["skipped", "skipped", "warning"]


@pytest.mark.parametrize(
    ("tests", "is_separated"),
    [
        ('get("http://db:80/rows")', False),
        ('connect(host="db")', False),
        ('connect(os.environ["URL"])', False),
        ('db = open("/app/db")', True),
    ],
)
def test_hardening_does_not_part_the_tests_from_a_service(facts, tests, is_separated):
    one = facts(tests, {"URL": "postgres://me@db/shop"})
    finding = Evidence("fail", "", id=causes.SHARED_VERIFIER.id)
    assert bool(separate_verifier(Patch(one.task.path), one, [finding])) == is_separated
    assert ("collect" in fitted(one, causes.SHARED_VERIFIER).advice) != is_separated


@pytest.mark.parametrize("place", ["/mnt/answer", "$KEY"])
def test_a_leak_that_compose_makes_is_not_blamed_on_the_image(facts, place):
    one, cause = facts(), causes.leak(place, place)
    findings, patch = [Evidence("fail", "", id=cause.id)], Patch(one.task.path)
    assert remove_leaks(patch, one, findings) is None
    assert FILE in fitted(one, cause).advice
    plain = replace(one, survey=replace(one.survey, wiring=Wiring()))
    assert remove_leaks(patch, plain, findings)
