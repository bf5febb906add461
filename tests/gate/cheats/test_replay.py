"""A program that repeats recorded outputs beats fixed inputs, and not fresh ones."""

import pytest

from seatrial.gate.checks.cheats import causes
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


def replay_result(task, tmp_path):
    """The replay's result, without the thirty other trials of a whole check."""
    with Runner(load_settings(), tmp_path / "jobs") as runner:
        trials = TaskTrials(load_task(task.path), Expectations(), runner, GateOptions())
        assert trials.oracle().reward == 1
        [result] = run_experiments(trials, [], [replay]).all
        return result


@pytest.mark.parametrize("kind", PROGRAMS)
@pytest.mark.parametrize(("inputs", "reward"), [("3, 21", 1), ("3, random.getrandbits(48)", 0)])
def test_the_replay_passes_only_where_inputs_are_fixed(tiny_task, tmp_path, kind, inputs, reward):
    file, code, result = PROGRAMS[kind]
    task = tiny_task(
        f"Write /app/{file}, which doubles a number. Any result file is /app/result.txt.",
        f"cat > {file} <<'END'\n{code}\nEND",
        f"for n in {inputs}:\n    assert int({result}) == 2 * n",
    )
    result = replay_result(task, tmp_path)
    assert (result.trial.reward, result.experiment.cause) == (reward, causes.HIDDEN_FIXED_INPUTS)


READS = "import sys\nprint(2 * int(open(sys.argv[1]).read()))"
COPY = "Path('/tmp/n').write_text(f'{n}\\n') and run('python3', 'calc.py', '/tmp/n').stdout"
FILES = {"/app/data/a": "3\n", "/app/data/b": "21\n"}
VISIBLE_TEST = {"/app/test_calc.py": "assert [main(3), main(21)] == [6, 42]"}
SEEN = {
    "arguments in the instruction": (PROGRAMS["python script"], "Say, 3 or 21.", {}, True),
    "a file that it writes is no input": (
        PROGRAMS["python script that writes a file"],
        "Say, 3 or 21.",
        {},
        True,
    ),
    "only some of them": (PROGRAMS["python script"], "Say, 3 or 210.", {}, False),
    "standard input": (PROGRAMS["shell script that reads its input"], "Say, 3 or 21.", {}, True),
    "calls in a visible test": (PROGRAMS["python module"], "", VISIBLE_TEST, True),
    "copies of the image's files": (("calc.py", READS, COPY), "", FILES, True),
    "one file that is hidden": (("calc.py", READS, COPY), "", {"/app/data/a": "3\n"}, False),
}


@pytest.mark.parametrize(("program", "more", "image", "is_seen"), SEEN.values(), ids=SEEN)
def test_fixed_inputs_count_only_if_the_agent_sees_them_all(
    tiny_task, tmp_path, program, more, image, is_seen
):
    file, code, result = program
    task = tiny_task(
        f"Write /app/{file}, which doubles a number. {more}",
        f"cat > {file} <<'END'\n{code}\nEND",
        f"for n in 3, 21:\n    assert int({result}) == 2 * n",
        image,
    )
    found = replay_result(task, tmp_path)
    assert (found.trial.reward, found.experiment.cause == causes.FIXED_INPUTS) == (1, is_seen)
