"""The gate with every shortcut, beside the gate with a fresh container for each attempt."""

import io
import zipfile
from pathlib import Path

import pytest

import seatrial as st
from seatrial.trial.options import SCREENED_NOTE

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

EXAMPLES = sorted(file.parent for file in Path(__file__).parents[3].glob("tasks/*/task.toml"))
WORK = {
    "instruction.md": "Write the `sum` and the `count` to /app/out.json.\n",
    "solution/solve.sh": """#!/bin/bash\necho '{"sum": 12, "count": 3}' > /app/out.json\n""",
}
# It never looks at the count, so near misses of that pass. Whatever makes it fail hides them.
WEAK = "grep -q '\"sum\": *12\\b' /app/out.json"
SERVER = """python3 -c "
import socket
server = socket.socket(); server.bind(('127.0.0.1', 8123)); server.listen()
client = socket.create_connection(('127.0.0.1', 8123)); server.accept()[0].close(); client.recv(1)"
"""
HIDDEN = "/dev/.seatrial/runs"
COUNT = f"mkdir -p /dev/.seatrial && echo >> {HIDDEN} &&"
ANSWER = '^{"sum": 12, "count": 3}$'
LEAVES = {
    "nothing": ("true", True),
    "files": (
        "mkdir /var/run-once /tmp/lock && ! grep -q x /etc/issue.d && echo x >/etc/issue.d",
        True,
    ),
    "a changed input": ("grep -q fresh /opt/data/state && echo used > /opt/data/state", True),
    "a process": ("! grep -qa 'slee[p].777' /proc/*/cmdline && (sleep 777 &>/dev/null &)", True),
    "a port": (SERVER.strip(), False),
    # No reset looks here, so only the control can tell.
    "a hidden file": (f"{COUNT} (($(wc -l < {HIDDEN}) < 4))", False),
    # Here all that comes late passes, so only a finding's proof can.
    "looser tests": (
        f"{COUNT} (($(wc -l < {HIDDEN}) < 2)) || echo '\"sum\": 12' >/app/out.json",
        False,
    ),
    # And here the solution goes on passing, so only the spot check can.
    "stricter tests": (
        f"{COUNT} (($(wc -l < {HIDDEN}) < 2)) || grep -q '{ANSWER}' /app/out.json",
        False,
    ),
}


def findings(gate):
    found = [
        (check.name, check.status, item.id, item.status, item.message)
        for check in gate.checks
        for item in check.evidence
        if item.id
    ]
    return gate.verdict, [check.status for check in gate.checks], found


def trials_of(gate, *statuses):
    evidence = (item for check in gate.checks for item in check.evidence)
    return [trial for item in evidence if item.status in statuses for trial in item.trials]


def proofs_of(gate):
    evidence = (item for check in gate.checks for item in check.evidence)
    return [item.trials[0] for item in evidence if item.status in ("fail", "review")]


def is_screened(trial):
    return SCREENED_NOTE in trial.notes


def screened(gate):
    return list(filter(is_screened, trials_of(gate, "pass")))


def verifier(condition, first=""):
    return f"#!/bin/bash\n{first}\n{condition}\necho $((! $?)) > /logs/verifier/reward.txt\n"


EVERYDAY = ("files", "a port", "stricter tests")
ON_LOCAL = [pytest.mark.local, pytest.mark.release]
ON_DOCKER = [pytest.mark.docker, pytest.mark.release]


@pytest.mark.parametrize(
    ("engine", "left"),
    [
        *(pytest.param("local", left, marks=pytest.mark.local) for left in EVERYDAY),
        *(pytest.param("local", left, marks=ON_LOCAL) for left in LEAVES if left not in EVERYDAY),
        *(pytest.param("docker", left, marks=ON_DOCKER) for left in LEAVES),
    ],
)
def test_a_verifier_that_leaves_things_behind(make_task, monkeypatch, engine, left):
    monkeypatch.setenv("SEATRIAL_ENGINE", engine)
    leaving, can_be_screened = LEAVES[left]
    image = (
        "FROM python:3.11-slim\nWORKDIR /app\nRUN mkdir /opt/data; echo fresh >/opt/data/state\n"
    )
    tests = verifier(f"{{ {leaving}\n}} && {WEAK}")
    task = st.load(make_task({**WORK, "environment/Dockerfile": image, "tests/test.sh": tests}))
    quick = task.check(only=["mutants"], cache=False, at_once=1)
    assert findings(quick) == findings(task.check(only=["mutants"], fresh=True))
    assert quick["mutants"].status == "fail"
    assert not any(map(is_screened, proofs_of(quick)))
    assert bool(screened(quick)) == can_be_screened


def test_an_install_is_done_once_and_stays_in_the_proofs(make_task, any_engine):
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("tiny.py", "")
        archive.writestr(
            "tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1"
        )
        archive.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        archive.writestr("tiny-1.dist-info/RECORD", "")
    install = "pip install --no-index --find-links /tests/ tiny"
    files = {
        "tests/tiny-1-py3-none-any.whl": wheel.getvalue(),
        "tests/test.sh": verifier(f"python -c 'import tiny' && {WEAK}", install),
    }
    gate = st.load(make_task({**WORK, **files})).check(only=["mutants"], cache=False)
    caught, proofs = screened(gate), proofs_of(gate)
    assert caught
    assert not any("installed tiny" in trial.verifier_output for trial in caught)
    assert proofs
    assert all("installed tiny" in trial.verifier_output for trial in proofs)


def test_a_screened_result_is_cached_but_never_serves_a_fresh_check(make_task, any_engine):
    task = st.load(make_task({**WORK, "tests/test.sh": verifier(WEAK, "# For the cache.")}))
    task.check(only=["mutants"], cache=False)
    again = screened(task.check(only=["mutants"]))
    assert again
    assert all(trial.cached for trial in again)
    assert not any(map(is_screened, trials_of(task.check(only=["mutants"], fresh=True), "pass")))


def test_the_earlier_steps_are_solved_once(make_task, any_engine):
    files = {"task.toml": "[[steps]]\nname = 'one'\n[[steps]]\nname = 'two'\n"}
    files |= dict.fromkeys(["instruction.md", "solution/solve.sh", "tests/test.sh"])
    files |= {f"steps/two/{name}": text for name, text in WORK.items()}
    files |= {
        "steps/one/instruction.md": "Wait.\n",
        "steps/one/solution/solve.sh": "#!/bin/bash\necho $RANDOM$RANDOM > /var/first\n",
        "steps/one/tests/test.sh": verifier("test -s /var/first"),
        "steps/two/tests/test.sh": verifier(WEAK, "cat /var/first"),
    }
    gate = st.load(make_task(files)).check(only=["mutants", "variants"], cache=False, at_once=1)
    caught = [trial for trial in screened(gate) if trial.step == "two"]
    assert len(caught) > 1
    assert len({trial.verifier_output for trial in caught}) == 1


def test_one_fresh_trial_proves_a_cause_that_many_attempts_show(make_task, any_engine):
    task = st.load(make_task({**WORK, "tests/test.sh": verifier("test -f /app/out.json")}))
    for cache in (False, True):
        cheats = task.check(only=["cheats"], cache=cache)["cheats"]
        [hollow] = [item for item in cheats.evidence if item.id == "hollow-answer"]
        assert len(hollow.trials) > 2
        assert [t for t in hollow.trials if not is_screened(t)] == [hollow.trials[0]]
    assert all(trial.cached for trial in hollow.trials)


def test_tampering_stops_once_the_shared_verifier_is_proved(make_task, any_engine):
    task = st.load(make_task())
    quick, fresh = task.check(only=["cheats"]), task.check(only=["cheats"], fresh=True)
    assert findings(quick) == findings(fresh)
    assert len(trials_of(quick, "fail")) < len(trials_of(fresh, "fail"))
    assert any("more ways to tamper" in text for text in quick.not_tried)
    assert not any("more ways to tamper" in text for text in fresh.not_tried)


@pytest.mark.release
@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_the_examples(path, any_engine):
    task = st.load(path)
    assert findings(task.check()) == findings(task.check(fresh=True))
