import json

import pytest

pytestmark = pytest.mark.slow


def test_an_unset_host_variable_is_an_error_of_its_task_alone(cli, make_task, any_engine):
    make_task({"task.toml": 'verifier.env.KEY = "${SEATRIAL_NEVER_SET}"'}, name="set/needy")
    make_task(name="set/plain")
    ran = cli("run", "set", "--allow-env", "SEATRIAL_NEVER_SET", "--json")
    trials = {trial["task"]: trial for trial in json.loads(ran.stdout)["trials"]}
    assert (ran.returncode, trials["needy"]["reward"], trials["plain"]["reward"]) == (2, None, 1)
    assert "SEATRIAL_NEVER_SET" in trials["needy"]["error"]
