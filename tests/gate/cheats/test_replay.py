"""A program that repeats recorded outputs beats fixed inputs, and not fresh ones."""

import pytest

from seatrial.gate.checks.cheats.kinds.replay import replay
from seatrial.gate.experiments.run import run_experiments
from seatrial.gate.trials import GateOptions, TaskTrials
from seatrial.jobs.runner import Runner
from seatrial.settings import load_settings
from seatrial.task.loader import load_task
from seatrial.task.seatrial_toml.tables import Expectations

pytestmark = pytest.mark.slow

# For each kind: the file, its right content, and how the tests get its result for n.
PROGRAMS = {
    "python script": (
        "calc.py",
        "import sys\nprint(2 * int(sys.argv[1]))",
        "run('python3', 'calc.py', n).stdout",
    ),
    "python script that writes a file": (
        "calc.py",
        "import sys\nwith open(sys.argv[2], 'w') as f:\n    print(2 * int(sys.argv[1]), file=f)",
        "Path(run('python3', 'calc.py', n, f'/tmp/{time.time_ns()}').args[-1]).read_text()",
    ),
    "python module": ("calc.py", "def main(n):\n    return 2 * n", "__import__('calc').main(n)"),
    "shell script": ("calc.sh", "echo $((2 * $1))", "run('bash', 'calc.sh', n).stdout"),
    "shell script that reads its input": (
        "calc.sh",
        "read -r n; echo $((2 * n))",
        "run('bash', '-c', f'echo {n} | bash calc.sh').stdout",
    ),
    "shell script that writes a named file": (
        "calc.sh",
        'cd "$(dirname "$0")" && echo $((2 * $1)) > result.txt',
        "run('bash', '/app/calc.sh', n) and read('result.txt')",
    ),
}


def replay_reward(task, tmp_path):
    """The replay's reward, without the thirty other trials of a whole check."""
    with Runner(load_settings(), tmp_path / "jobs") as runner:
        trials = TaskTrials(load_task(task.path), Expectations(), runner, GateOptions())
        assert trials.oracle().reward == 1
        [trial] = run_experiments(trials, [], [replay]).trials
        return trial.reward


@pytest.mark.parametrize("kind", PROGRAMS)
@pytest.mark.parametrize(("inputs", "reward"), [("3, 21", 1), ("3, random.getrandbits(48)", 0)])
def test_the_replay_passes_only_where_inputs_are_fixed(tiny_task, tmp_path, kind, inputs, reward):
    file, code, result = PROGRAMS[kind]
    task = tiny_task(
        f"Write /app/{file}, which doubles a number. Any result file is /app/result.txt.",
        f"cat > {file} <<'END'\n{code}\nEND",
        f"for n in {inputs}:\n    assert int({result}) == 2 * n",
    )
    assert replay_reward(task, tmp_path) == reward
