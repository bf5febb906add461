"""Lint knows what a Compose file gives the agent and the tests."""

import pytest

from seatrial.validity.file_evidence import read_task

FILE = "environment/docker-compose.yaml"
SHARED = "[agent]\ntimeout_sec = 600\n"
MAIL = """\
    services:
      main:
        environment: ["MAIL_URL=${MAIL_URL:-http://mail:8025}"]
      mail:
        image: mailpit
        networks: {default: {aliases: [api.mail.com]}}
"""


@pytest.mark.parametrize(
    "body",
    [
        'assert requests.get("http://mail:8025/api/messages").json()["unread_count"] == 1',
        'assert requests.get("http://api.mail.com/info").json()["unread_count"] == 1',
        'subprocess.run(["curl", "http://api.mail.com/info"], check=True)',
    ],
)
def test_what_a_sidecar_serves_need_not_be_stated(found, in_a_test, body):
    rules = "unstated-endpoint unstated-key live-url verifier-network-download"
    assert found(rules, config=SHARED, tests=in_a_test(body))
    assert found(rules, {FILE: MAIL}, config=SHARED, tests=in_a_test(body)) == []


@pytest.mark.parametrize(
    "config",
    [
        'artifacts = [{ source = "/tmp/state", service = "mail" }]',
        'verifier.collect = [{ command = "export-mail > /tmp/state/sent.json" }]',
    ],
)
def test_collected_state_need_not_be_stated(found, in_a_test, config):
    tests = in_a_test('assert json.load(open("/tmp/state/sent.json"))["unread_count"] == 1')
    assert len(found("unstated-path unstated-key", {FILE: MAIL}, tests=tests)) == 2
    assert found("unstated-path unstated-key", {FILE: MAIL}, config=config, tests=tests) == []


@pytest.mark.parametrize(
    ("main", "paths"),
    [
        ("volumes: ['../tests:/checks:ro']", ["/checks/test.sh", "/checks/test_outputs.py"]),
        ("volumes: [{type: bind, source: ../solution/solve.sh, target: /go}]", ["/go"]),
        ("build: {context: .., dockerfile: environment/Wide}", ["/app/solve.sh"]),
        ("volumes: ['./orders.csv:/data/orders.csv', 'tests:/checks', '../../tests:/x']", []),
    ],
)
def test_compose_can_hand_over_the_tests_or_the_solution(found, main, paths):
    files = {
        FILE: f"services: {{main: {{{main}}}, other: {{volumes: ['..:/task']}}}}",
        "environment/Wide": "FROM python:3.11-slim\nCOPY solution /app\n",
    }
    assert found("leak", files) == [f"error agent-image-test-leak:{path}" for path in paths]


@pytest.mark.parametrize("setting", ["privileged: true", "volumes: ['/run/docker.sock:/s:ro']"])
def test_control_of_the_host_is_an_error_where_the_agent_runs(found, setting):
    files = {FILE: f"services: {{main: {{{setting}}}, db: {{{setting}}}}}"}
    expected = ["error compose-privileged:main", "warning compose-privileged:db"]
    assert found("compose-privileged", files) == expected


def test_harbors_log_folders_are_not_mounts_of_the_host(found):
    files = {
        FILE: "services: {main: {volumes: ['${HOST_AGENT_LOGS_PATH}:${ENV_AGENT_LOGS_PATH}']}}"
    }
    assert found("compose-writable-bind-mount compose-external-bind-mount", files) == []


def test_a_separate_verifier_does_not_meet_the_agents_services(found, in_a_test):
    rule, tests = "compose-unreachable-service", in_a_test('requests.get(os.getenv("MAIL_URL"))')
    own_image = {FILE: MAIL, "tests/Dockerfile": "FROM python\nENV MAIL_URL=http://mail:8025\n"}
    assert found(rule, {FILE: MAIL}, tests=tests) == [f"warning {rule}:mail"]
    assert found(rule, {FILE: MAIL}, tests=tests, config=SHARED) == []
    assert found(rule, own_image, tests=tests) == [f"error {rule}:mail"]


def test_a_service_may_depend_only_on_services(found):
    rule = "compose-unreachable-service"
    needs = "      api: {depends_on: {mail: {}, db: {}, cache: {required: false}}}\n"
    assert found(rule, {FILE: MAIL + needs}, config=SHARED) == [f"error {rule}:db"]


def test_a_compose_file_that_the_image_copies_is_data(found):
    files = {"environment/compose.yml": MAIL}
    assert len(found("misnamed-compose-file", files)) == 1
    files["environment/Dockerfile"] = "FROM python\nCOPY compose.yml /app/\n"
    assert found("misnamed-compose-file", files) == []


def test_the_images_of_sidecars_are_read_too(found, sound_task, in_a_test):
    files = {
        FILE: MAIL + "      api: {build: api}\n",
        "environment/api/Dockerfile": "FROM python\nCOPY gone.py /\nRUN pip install flask\n",
    }
    expected = ["error missing-file:gone.py", "warning unpinned-python-dependency:flask"]
    assert found("missing-file unpinned-python-dependency", files) == expected
    reading = read_task(sound_task(files, tests=in_a_test('requests.get("http://mail:8025/a")')))
    floating = [(item.file, item.line) for item in reading.floating_images]
    assert floating == [(FILE, 5), ("environment/api/Dockerfile", 1)]
    assert list(reading.graders) == ["state"]
