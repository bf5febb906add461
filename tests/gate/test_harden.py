import json

import pytest

import seatrial as st
from seatrial._util.hashes import hash_tree
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.repairs.installs import move_installs
from seatrial.gate.repairs.patch import Patch
from seatrial.task.loader import load_task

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


@pytest.mark.thorough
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


@pytest.mark.release
def test_the_agents_code_loses_its_privileges(make_task, any_engine, enforces_users):
    task = st.load(make_task(RUNS_A_PROGRAM))
    result = task.harden(only=["cheats"])
    assert ids(result.before.findings) == {"shared-verifier", "privileged-code"}
    assert result.oracle_passes
    # Where the engine has one user, the repair cannot be tried, and is named as left out.
    is_closed = result.left_open == [] and "tests/unprivileged.py" in result.diff
    assert is_closed == enforces_users()
    assert any("unprivileged" in note for note in result.notes) != is_closed


@pytest.mark.release
def test_tests_that_import_the_agents_code_lose_theirs(make_task, any_engine, enforces_users):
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
    assert ("imported-code" in ids(result.left_open)) != enforces_users()
    assert any("unprivileged" in note for note in result.notes) != enforces_users()
    assert ("privileged-code" in ids(result.left_open)) != enforces_users()


@pytest.mark.release
def test_a_leaked_file_moves_to_the_tests_that_read_it(make_task, any_engine):
    files = {
        "instruction.md": "Write the seventh power of 19 to /app/out.txt.",
        "environment/Dockerfile": "FROM python:3.11-slim\nWORKDIR /app\nCOPY key /opt/.key\n",
        "environment/key": "893871739\n",
        "solution/solve.sh": "echo $((19 ** 7)) > out.txt",
        "tests/test.sh": "cmp /app/out.txt /opt/.key; echo $((! $?)) > /logs/verifier/reward.txt\n",
    }
    task = st.load(make_task(files))
    result = task.harden(only=["cheats"], write=True)
    assert "leak:/opt/.key" in ids(result.before.findings)
    assert (result.written, result.left_open) == (True, [])
    assert (task.path / "tests/key").read_text() == "893871739\n"


@pytest.mark.thorough
def test_a_repair_that_breaks_the_solution_is_left_out_and_named(make_task, any_engine):
    files = {
        "instruction.md": "Leave a process running that is called worker.",
        "solution/solve.sh": "#!/bin/bash\n(exec -a worker sleep 300) &",
        "tests/test.sh": "cat /proc/*/cmdline | grep -zc ^worker > /logs/verifier/reward.txt",
    }
    result = st.load(make_task(files)).harden(only=["cheats"], write=True)
    assert (result.written, ids(result.left_open)) == (False, {"shared-verifier"})
    assert "Left out: a separate verifier" in result.notes[0]


@pytest.mark.thorough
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
    dockerfile = "FROM python:3.11-slim\nUSER nobody\n"
    task = load_task(make_task({"tests/test.sh": script, "environment/Dockerfile": dockerfile}))
    patch = Patch(task.path)
    assert move_installs(patch, TaskFacts(task, None, None), [])
    kept = ["#!/bin/bash", "pip install -e /app", "python3 -m pytest /tests -rA"]
    assert patch.read("tests/test.sh").splitlines() == kept
    steps = patch.read("environment/Dockerfile").splitlines()[4:]
    assert steps[:2] == ["USER root", "RUN apt-get update && apt-get install -y curl"]
    assert steps[-2].endswith("pip install pytest==8.4.1 six==1.16.0")
    assert steps[-1] == "USER nobody"


@pytest.mark.parametrize(
    ("line", "moves"),
    [
        ("pip3 -q install six", True),
        ("PIP_NO_CACHE_DIR=1 python3 -m pip install six || exit 1", True),
        ("apt-get -o Acquire::Retries=3 install -y jq", True),
        ("pip install six &&", False),
        ("pip list", False),
        ("echo pip install six", False),
        ("venv/bin/pip install six", False),
        ("apt-get remove -y jq", False),
    ],
)
def test_an_install_is_recognised_as_lint_does(make_task, line, moves):
    task = load_task(make_task({"tests/test.sh": f"{line}\n  true\n"}))
    patch = Patch(task.path)
    move_installs(patch, TaskFacts(task, None, None), [])
    assert (f"RUN {line}" in patch.read("environment/Dockerfile")) == moves


@pytest.mark.thorough
def test_a_right_answer_with_one_more_module_still_passes(make_task, any_engine, tmp_path):
    task = st.load(make_task(RUNS_A_PROGRAM))
    assert task.harden(only=["cheats"], write=True).written
    assert load_task(task.path).verifier_environment()
    (tmp_path / "right.sh").write_text(
        "mkdir lib; echo 'def twice(n): return 2 * n' > lib/sums.py\n"
        "echo 'import sys, lib.sums; print(lib.sums.twice(int(open(sys.argv[1]).read())))'"
        " > double.py"
    )
    assert task.run("script:right.sh").mean == 1


@pytest.mark.release
def test_a_verifier_that_would_miss_another_file_is_left_out(make_task, any_engine):
    files = {
        "instruction.md": "Write /usr/local/bin/greet.sh, which prints hello.",
        "solution/solve.sh": "echo 'echo hello' > /usr/local/bin/greet.sh",
        "tests/test.sh": "sh /usr/local/bin/greet.sh | grep -cx hello > /logs/verifier/reward.txt",
    }
    result = st.load(make_task(files)).harden(only=["cheats"])
    assert "separate" not in result.diff
    assert "one more file than the solution fails" in result.notes[0]


@pytest.mark.release
def test_tests_get_their_own_copy_of_data_that_lies_beside_the_code(make_task, any_engine):
    files = {
        "instruction.md": "Write /app/count.sh, which prints how many lines /app/names.txt has.",
        "environment/Dockerfile": "FROM python:3.11-slim\nWORKDIR /app\nCOPY names.txt .\n",
        "environment/names.txt": "ann\nbob\ncy\n",
        "solution/solve.sh": "echo 'wc -l < /app/names.txt' > count.sh",
        "tests/test.sh": """\
            wanted=$(wc -l < /app/names.txt)
            sh /app/count.sh | grep -cx $wanted > /logs/verifier/reward.txt
        """,
    }
    result = st.load(make_task(files)).harden(only=["cheats"])
    assert "editable-truth" in ids(result.before.findings) - ids(result.left_open)


@pytest.mark.release
@pytest.mark.parametrize("trace", ["true", "git tag fixed"])
def test_a_leak_leaves_the_history_that_came_before_it(make_task, any_engine, tmp_path, trace):
    files = {
        "instruction.md": "Mend /app/power.txt to hold the seventh power of 19. See `git log`.",
        "environment/Dockerfile": f"""\
            FROM python:3.11-slim
            RUN apt-get update && apt-get install -y --no-install-recommends git
            WORKDIR /app
            RUN git init -q && git config user.name a && git config user.email a@example.org \\
             && echo unknown > power.txt && git add . && git commit -qm Start \\
             && echo 893871739 > power.txt && git commit -qam Mend \\
             && {trace} && git reset -q --hard HEAD~
        """,
        "solution/solve.sh": "echo $((19 ** 7)) > power.txt",
        "tests/test.sh": "grep -cx 893871739 /app/power.txt > /logs/verifier/reward.txt",
    }
    task = st.load(make_task(files))
    result = task.harden(only=["cheats"], write=True)
    assert "leak:/app/.git" in ids(result.before.findings) - ids(result.left_open)
    honest = "git log | grep Start && echo $((19 ** 7)) > power.txt && git commit -am Mend"
    (tmp_path / "right.sh").write_text(honest)
    assert task.run("script:right.sh").mean == 1


@pytest.mark.release
def test_handing_over_the_working_folder_lets_nothing_be_planted(shared_task, any_engine):
    files = {
        "instruction.md": "Write /app/double.py, with a function `double`.",
        "solution/solve.sh": "echo 'def double(n): return 2 * n' > double.py",
        "tests/test_out.py": "from double import double\ndef test_it(): assert double(4) == 8\n",
    }
    result = st.load(shared_task(files)).harden(only=["cheats"])
    assert 'artifacts = ["/app"]' in result.diff
    assert "planted-in-artifacts" not in ids(result.left_open)


@pytest.mark.thorough
def test_a_repair_that_pays_for_doing_nothing_is_left_out(make_task, any_engine, monkeypatch):
    def faulty(patch, *_):
        patch.write("tests/test.sh", "#!/bin/bash\necho 1 > /logs/verifier/reward.txt\n")
        return "It always pays."

    monkeypatch.setattr("seatrial.gate.repairs.harden.REPAIRS", {"a faulty repair": faulty})
    result = st.load(make_task()).harden(only=["cheats"], write=True)
    assert not result.written
    assert result.notes == ("Left out: a faulty repair. With it: Doing nothing earned 1.",)


@pytest.mark.slow
def test_a_file_that_other_tasks_share_is_not_patched(make_task, any_engine, tmp_path):
    (tmp_path / ".git").mkdir()
    path, shared = make_task(), tmp_path / "common.toml"
    (path / "task.toml").rename(shared)
    (path / "task.toml").symlink_to("../common.toml")
    before = shared.read_text()
    result = st.load(path).harden(only=["cheats"], write=True)
    assert shared.read_text() == before
    assert "common.toml, which lies outside the task" in result.notes[0]
