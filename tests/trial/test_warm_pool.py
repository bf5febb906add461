import uuid
from contextlib import closing

import pytest

from seatrial.engines.protocol import Command
from seatrial.gate.run import check_tasks
from seatrial.gate.trials import GateOptions
from seatrial.settings import load_settings
from seatrial.task.loader import load_task
from seatrial.task.snapshots import Snapshots
from seatrial.trial.containers.container import containers_needed, open_job_context
from seatrial.trial.containers.warm_pool import WarmPool

pytestmark = pytest.mark.slow

SEPARATE = {
    "task.toml": 'artifacts = ["/app/out.txt"]\n[verifier]\nenvironment_mode = "separate"\n',
    "tests/Dockerfile": "FROM python:3.11-slim\nCOPY . /tests\n",
}


@pytest.fixture
def warm_pool(engine_name):
    with closing(WarmPool(load_settings())) as warm_pool:
        yield warm_pool


@pytest.fixture
def started(warm_pool, monkeypatch):
    """Every sandbox that the engine has started."""
    engine, sandboxes = warm_pool.choice.engine, []
    start = engine.start
    monkeypatch.setattr(engine, "start", lambda *a: sandboxes.append(start(*a)) or sandboxes[-1])
    return sandboxes


def stock(warm_pool, path, copies=1):
    with open_job_context(warm_pool.settings, warm_pool) as context:
        orders = containers_needed(context, load_task(path))
    warm_pool.stock(orders * copies)
    return orders


def quick_check(path, warm_pool):
    options = GateOptions(quick=True, cache=False)
    with Snapshots(load_settings()) as snapshots:
        return check_tasks([path], load_settings(), options, lambda *_: None, snapshots, warm_pool)[
            0
        ]


def test_a_warm_pool_runs_tests_that_were_edited_after_they_started(make_task, warm_pool, started):
    path = make_task(SEPARATE)
    stock(warm_pool, path, copies=2)
    words = uuid.uuid4().hex
    script = f"echo {words}; stat -c '%U %a' /tests /tests/*; echo 0 > /logs/verifier/reward.txt"
    make_task(SEPARATE | {"tests/test.sh": script})

    with_warm_pool, without = (
        quick_check(path, given)["oracle"].evidence[0].trials[0].verifier_output
        for given in (warm_pool, None)
    )

    assert len(started) == 4
    assert words in with_warm_pool
    assert with_warm_pool == without


def test_a_spare_serves_once_and_a_dead_one_never(make_task, warm_pool, started):
    [order] = stock(warm_pool, make_task())
    with closing(warm_pool.take(order)) as sandbox:
        assert sandbox.run(Command("pwd")).output == "/app\n"
    assert warm_pool.take(order) is None

    warm_pool.stock([order])
    warm_pool._stock[0][1].result().kill()
    assert warm_pool.take(order) is None


def test_an_image_that_acts_by_itself_is_neither_started_early_nor_split(
    make_task, warm_pool, started
):
    entry = 'ENTRYPOINT ["sh", "-c", "ls /tests > /seen; exec sleep infinity"]\n'
    files = {
        "environment/Dockerfile": f"FROM python:3.11-slim\nWORKDIR /app\n{entry}",
        "tests/Dockerfile": f"FROM python:3.11-slim\n{entry}COPY . /tests\n",
        "tests/test.sh": "grep -c test.sh /seen > /logs/verifier/reward.txt",
    }
    path = make_task(SEPARATE | files)

    assert [warm_pool.take(order) for order in stock(warm_pool, path)] == [None, None]
    assert quick_check(path, warm_pool)["oracle"].status == "pass"
