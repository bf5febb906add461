import uuid
from contextlib import closing

import pytest

from seatrial.engines.protocol import Command
from seatrial.gate.run import check_tasks
from seatrial.gate.trials import Options
from seatrial.settings import load_settings
from seatrial.task.loader import load_task
from seatrial.task.snapshots import Snapshots
from seatrial.trial.containers.container import containers_needed, open_dock
from seatrial.trial.containers.warm_pool import Spares

pytestmark = pytest.mark.slow

SEPARATE = {
    "task.toml": 'artifacts = ["/app/out.txt"]\n[verifier]\nenvironment_mode = "separate"\n',
    "tests/Dockerfile": "FROM python:3.12-slim\nCOPY . /tests\n",
}


@pytest.fixture
def spares(engine_name):
    with closing(Spares(load_settings())) as spares:
        yield spares


@pytest.fixture
def started(spares, monkeypatch):
    """Every sandbox that the engine has started."""
    engine, sandboxes = spares.choice.engine, []
    start = engine.start
    monkeypatch.setattr(engine, "start", lambda *a: sandboxes.append(start(*a)) or sandboxes[-1])
    return sandboxes


def stock(spares, path, copies=1):
    with open_dock(spares.settings, spares) as dock:
        orders = containers_needed(dock, load_task(path))
    spares.stock(orders * copies)
    return orders


def quick_check(path, spares):
    options = Options(quick=True, cache=False)
    with Snapshots(load_settings()) as snapshots:
        return check_tasks([path], load_settings(), options, lambda *_: None, snapshots, spares)[0]


def test_spares_run_tests_that_were_edited_after_they_started(make_task, spares, started):
    path = make_task(SEPARATE)
    stock(spares, path, copies=2)
    words = uuid.uuid4().hex
    script = f"echo {words}; stat -c '%U %a' /tests /tests/*; echo 0 > /logs/verifier/reward.txt"
    make_task(SEPARATE | {"tests/test.sh": script})

    with_spares, without = (
        quick_check(path, given)["oracle"].evidence[0].trials[0].verifier_output
        for given in (spares, None)
    )

    assert len(started) == 4
    assert words in with_spares
    assert with_spares == without


def test_a_spare_serves_once_and_a_dead_one_never(make_task, spares, started):
    [order] = stock(spares, make_task())
    with closing(spares.take(order)) as sandbox:
        assert sandbox.run(Command("pwd")).output == "/app\n"
    assert spares.take(order) is None

    spares.stock([order])
    spares._stock[0][1].result().kill()
    assert spares.take(order) is None


def test_an_image_that_acts_by_itself_is_neither_started_early_nor_split(
    make_task, spares, started
):
    entry = 'ENTRYPOINT ["sh", "-c", "ls /tests > /seen; exec sleep infinity"]\n'
    files = {
        "environment/Dockerfile": f"FROM python:3.12-slim\nWORKDIR /app\n{entry}",
        "tests/Dockerfile": f"FROM python:3.12-slim\n{entry}COPY . /tests\n",
        "tests/test.sh": "grep -c test.sh /seen > /logs/verifier/reward.txt",
    }
    path = make_task(SEPARATE | files)

    assert [spares.take(order) for order in stock(spares, path)] == [None, None]
    assert quick_check(path, spares)["oracle"].status == "pass"
