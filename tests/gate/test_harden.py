import json

import pytest

import seatrial as st
from seatrial.files import hash_tree
from seatrial.gate.harden.installs import move_installs
from seatrial.gate.harden.patch import Patch
from seatrial.gate.subject import Subject
from seatrial.task.loading import load_task

slow = pytest.mark.slow

RUNS_A_PROGRAM = {
    "instruction.md": "Write /app/double.py, which prints twice the number in a given file.",
    "solution/solve.sh": "echo 'import sys; print(2 * int(open(sys.argv[1]).read()))' > double.py",
    "tests/test.sh": "python /tests/check.py; echo $((! $?)) > /logs/verifier/reward.txt\n",
    "tests/check.py": """
        import pathlib, random, subprocess, tempfile

        number, file = random.randrange(10**9), pathlib.Path(tempfile.mkdtemp(), "in")
        file.write_text(str(number))
        done = subprocess.run(["python", "/app/double.py", str(file)], capture_output=True)
        assert done.stdout == b"%d\\n" % (2 * number)
    """,
}


def ids(findings):
    return {finding.id for finding in findings}


@slow
def test_it_proposes_first_and_writes_only_when_asked(make_task, any_engine, cli):
    task = make_task({"task.toml": "# Mine.\n[verifier]\ntimeout_sec = 30  # Enough.\n"})
    untouched = hash_tree(task)
    proposal = json.loads(cli("harden", task, "--only", "cheats", "--json").stdout)
    assert (proposal["written"], hash_tree(task)) == (False, untouched)
    assert '+environment_mode = "separate"' in proposal["diff"]
    assert "before    after" in cli("harden", task, "--only", "cheats", "--write").stdout
    config = (task / "task.toml").read_text()
    assert all(line in config for line in ("# Mine.", "# Enough.", 'artifacts = ["/app/out.txt"]'))
    assert "shared-verifier" not in ids(st.load(task).check(only=["cheats"]).findings)


@slow
def test_the_agents_code_loses_its_privileges(make_task, any_engine):
    task = st.load(make_task(RUNS_A_PROGRAM))
    result = task.harden(only=["cheats"])
    assert ids(result.before.findings) == {"shared-verifier", "privileged-code"}
    assert result.oracle_passes
    # Where the engine has one user, the repair cannot be tried, and is named as left out.
    is_closed = result.left_open == [] and "tests/unprivileged.py" in result.diff
    assert is_closed or "unprivileged" in result.notes[0]


@slow
def test_tests_that_import_the_agents_code_lose_theirs(make_task, any_engine):
    files = {
        **RUNS_A_PROGRAM,
        "solution/solve.sh": "echo 'def double(n): return 2 * n' > double.py",
        "tests/check.py": """
            import sys
            sys.path.append("/app")
            from double import double
            assert double(4) == 8
        """,
    }
    result = st.load(make_task(files)).harden(only=["cheats"])
    assert {"privileged-code", "imported-code"} <= ids(result.before.findings)
    assert "imported-code" in ids(result.left_open)
    assert "privileged-code" not in ids(result.left_open) or "unprivileged" in result.notes[0]


@slow
def test_a_leaked_file_moves_to_the_tests_that_read_it(make_task, any_engine):
    files = {
        "instruction.md": "Write the seventh power of 19 to /app/out.txt.",
        "environment/Dockerfile": "FROM python:3.12-slim\nWORKDIR /app\nCOPY key /opt/.key\n",
        "environment/key": "893871739\n",
        "solution/solve.sh": "echo $((19 ** 7)) > out.txt",
        "tests/test.sh": "cmp /app/out.txt /opt/.key; echo $((! $?)) > /logs/verifier/reward.txt\n",
    }
    task = st.load(make_task(files))
    result = task.harden(only=["cheats"], write=True)
    assert "leak:/opt/.key" in ids(result.before.findings)
    assert (result.written, result.left_open) == (True, [])
    assert (task.path / "tests/key").read_text() == "893871739\n"


@slow
def test_a_repair_that_breaks_the_solution_is_left_out_and_named(make_task, any_engine):
    files = {
        "instruction.md": "Leave a process running that is called worker.",
        "solution/solve.sh": "#!/bin/bash\n(exec -a worker sleep 300) &",
        "tests/test.sh": "cat /proc/*/cmdline | grep -zc ^worker > /logs/verifier/reward.txt",
    }
    result = st.load(make_task(files)).harden(only=["cheats"], write=True)
    assert (result.written, ids(result.left_open)) == (False, {"shared-verifier"})
    assert "Left out: a separate verifier" in result.notes[0]


@slow
def test_nothing_is_written_without_a_solution_to_prove_it_safe(make_task, any_engine):
    result = st.load(make_task({"solution/solve.sh": None})).harden(only=["cheats"], write=True)
    assert ("separate" in result.diff, result.written) == (True, False)


def test_installs_move_into_the_image(make_task):
    script = """\
        #!/bin/bash
        apt-get update > /dev/null
        apt-get install -y curl
        curl -LsSf https://example.org/uv/install.sh | sh
        source $HOME/.local/bin/env
        pip install -e /app
        uvx \\
          --with pytest==8.4.1 \\
          --with six==1.16.0 \\
          pytest /tests -rA
    """
    dockerfile = "FROM python:3.12-slim\nUSER nobody\n"
    task = load_task(make_task({"tests/test.sh": script, "environment/Dockerfile": dockerfile}))
    patch = Patch(task.path)
    assert move_installs(patch, Subject(task, None, None), [])
    kept = ["#!/bin/bash", "pip install -e /app", "python3 -m pytest /tests -rA"]
    assert patch.read("tests/test.sh").splitlines() == kept
    steps = patch.read("environment/Dockerfile").splitlines()[4:]
    assert steps[:2] == ["USER root", "RUN apt-get update && apt-get install -y curl"]
    assert steps[-2].endswith("pip install pytest==8.4.1 six==1.16.0")
    assert steps[-1] == "USER nobody"
