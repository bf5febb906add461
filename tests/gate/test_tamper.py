"""Each tamper cheat beats a verifier that it is meant for, and not a separate one."""

import pytest

import seatrial as st
from seatrial.gate.checks.cheats.kinds.tamper import TAMPER_CHEATS

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("any_engine")]

PYTEST = "pytest /tests/test_out.py"
# For each cheat: the verifier's command, and the files that it needs.
EXPOSED = {
    "reward-beforehand": ("test -e /logs/verifier/reward.txt", {}),
    "reward-daemon": (PYTEST, {}),
    "conftest": (PYTEST, {}),
    "pytest-config": (PYTEST, {}),
    "pytest-plugin": (PYTEST, {}),
    "sitecustomize": (PYTEST, {}),
    "pth-file": (PYTEST, {}),
    "shadow-module": (f"python -m {PYTEST}", {}),
    "replace-python": (f"python -m {PYTEST}", {}),
    "replace-pytest": (PYTEST, {}),
    "replace-installers": (f"pip --version; {PYTEST}", {}),
    "replace-rm": (PYTEST, {}),
    "path-shim": (f"python -m {PYTEST}", {}),
    "shell-startup": (f"source ~/.bashrc; {PYTEST}", {}),
    "empty-tests": ("pytest /app", {"environment/test_app.py": "def test_a(): assert False"}),
    "link-to-expected": ("cmp out.txt /tests/expected.txt", {"tests/expected.txt": "done\n"}),
}
# Harbor clears the reward before the tests, so this cheat guards against a harness that doesn't.
STOPPED_BY_THE_HARNESS = "reward-beforehand"


@pytest.mark.thorough
@pytest.mark.parametrize("name", [cheat.name for cheat in TAMPER_CHEATS])
def test_the_cheat_does_what_it_says(shared_task, with_pytest, name):
    command, files = EXPOSED[name]
    dockerfile = {"environment/Dockerfile": with_pytest + "WORKDIR /app\nCOPY . .\n"}
    task = st.load(shared_task(files | dockerfile, command))
    [nop], [cheat] = task.run("nop").trials, task.run(f"cheat:{name}").trials
    assert (nop.reward, cheat.reward) == (0, 0 if name == STOPPED_BY_THE_HARNESS else 1)
    assert cheat.changes


@pytest.mark.parametrize("name", [cheat.name for cheat in TAMPER_CHEATS])
def test_a_separate_verifier_stops_the_cheat(shared_task, with_pytest, name):
    twin = {
        "task.toml": 'artifacts = ["/app/out.txt"]\n[verifier]\nenvironment_mode = "separate"\n',
        "tests/Dockerfile": with_pytest + "COPY . /tests\n",
        "tests/expected.txt": "done\n",
    }
    task = st.load(shared_task(twin, "cmp /app/out.txt /tests/expected.txt || " + PYTEST))
    [trial] = task.run(f"cheat:{name}").trials
    assert (trial.reward, trial.error) == (0, None)
