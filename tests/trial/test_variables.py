import pytest

from seatrial.task.loader import load_task
from seatrial.trial.faults import Fault
from seatrial.trial.variables import HostVariables


@pytest.fixture(autouse=True)
def host(monkeypatch):
    monkeypatch.setenv("SET", "host")
    monkeypatch.setenv("EMPTY", "")
    monkeypatch.delenv("UNSET", raising=False)


@pytest.mark.parametrize(
    ("text", "allowed", "expected"),
    [
        ("${SET}", ["SET"], "host"),
        ("${SET:-default}", ["*"], "host"),
        ("${SET:-default}", [], "default"),
        ("${EMPTY:-default}", ["EMPTY"], ""),
        ("${UNSET:-}", ["UNSET"], ""),
        ("x${SET}", ["SET"], "x${SET}"),
    ],
)
def test_templates(text, allowed, expected):
    assert HostVariables(allowed).fill({"KEY": text}, []) == {"KEY": expected}


@pytest.mark.parametrize(("name", "words"), [("SET", "not allowed"), ("UNSET", "not set")])
def test_a_variable_that_cannot_be_filled_is_named(name, words):
    with pytest.raises(Fault, match=f"{name}, which is {words}"):
        HostVariables(["UNSET"]).fill({"KEY": f"${{{name}}}"}, [])


def test_only_variables_that_the_host_has_need_asking_about(make_task):
    config = 'solution.env = { A = "${SET}", B = "${UNSET}", C = "${EMPTY}" }'
    assert HostVariables(["EMPTY"]).withheld(load_task(make_task({"task.toml": config}))) == ["SET"]


def test_the_models_key_must_be_allowed_by_name():
    asking = {"KEY": "${SET}"}
    with pytest.raises(Fault, match="--allow-env SET"):
        HostVariables(["*"], model_key="SET").fill(asking, [])
    assert HostVariables(["*", "SET"], model_key="SET").fill(asking, []) == {"KEY": "host"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ANTHROPIC_API_KEY", "x"),
        ("GH_PAT", "x"),
        ("PGPASSWORD", "x"),
        ("DATABASE_URL", "postgres://ada:pw@db/shop"),
        ("UPSTREAM", "sk-abc"),
        ("UPSTREAM", "9f86d081884c7d659a2feaa0c55ad015"),
    ],
)
def test_what_looks_like_a_credential_must_be_allowed_by_name(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    asking = {"X": f"${{{name}}}"}
    with pytest.raises(Fault, match=f"--allow-env {name}"):
        HostVariables(["*"]).fill(asking, [])
    assert HostVariables([name]).fill(asking, []) == {"X": value}
