import subprocess

import pytest

import seatrial as st
from seatrial.analysis.replay import replay_of
from seatrial.task.seatrial_toml.file import load_expectations


def test_a_replay_does_what_the_agent_did(job, tmp_path):
    typed = job.call("bash_command", keystrokes="cat > typed <<'END_OF_STEP'\n$HOME\n")
    typed["tool_calls"] += job.call("bash_command", keystrokes="END_OF_STEP\n")["tool_calls"]
    steps = [
        "mkdir sub && cd sub; exit 1",
        "if broken (",
        typed,
        job.call("Write", file_path="sub/it's", content="one `two`"),
        job.call("Edit", file_path="sub/it's", old_string="one", new_string="$1"),
        job.call("Read", file_path="typed"),
        job.call("click", x=1, y=2),
    ]
    replay = replay_of(job.trial(steps=steps))
    subprocess.run(["bash", "-c", replay.script], cwd=tmp_path, check=True, capture_output=True)
    written = [(tmp_path / name).read_text() for name in ("typed", "sub/it's")]
    assert (written, replay.left_out) == (["$HOME\n", "$1 `two`"], ("click at step 8",))


@pytest.mark.slow
def test_a_frozen_failure_is_a_case_that_the_gate_judges(job, make_task, cli, any_engine):
    task = make_task()
    trial = job.add("task", 0, steps=["echo done > out.txt"], task_id={"path": str(task)})
    done = cli("freeze", trial, "--name", "near", "--expect", "pass", "--reason", "It was right.")
    assert (done.returncode, "+echo done > out.txt" in done.stdout) == (0, True)
    assert st.load(task).check(only=["cases"])["cases"].summary.startswith("1 of 1 cases")


@pytest.mark.slow
def test_a_frozen_trial_keeps_its_seed(make_task, tmp_path, any_engine):
    task = st.load(make_task())
    (tmp_path / "agent.sh").write_text('[ "$SEATRIAL_SEED" = 7 ] && echo done > out.txt\n')
    job = task.run("script:agent.sh", seed=7)
    job.freeze(job.trials[0], reason="It is right.", expect="pass")
    assert task.check(only=["cases"]).verdict == "pass"


@pytest.mark.slow
@pytest.mark.thorough
def test_a_task_starts_at_a_step_and_the_rest_must_fail(
    job, make_task, tmp_path, any_engine, capsys
):
    image = "FROM python:3.11-slim\nWORKDIR /app\nRUN touch old\n"
    task = make_task({"environment/Dockerfile": image})
    steps = [
        job.call(
            "Bash", command="rm old; mkdir -p in/empty; cd in; export WORD=wrong; echo 1 >key"
        ),
        job.call("Bash", command="chmod 600 key"),
        job.call("click", x=1, y=2),
        job.call("Bash", command="echo $WORD > ../out.txt"),
    ]
    trial = job.trial("task", 0, steps=steps, task_id={"path": str(task)})
    with pytest.raises(st.SeatrialError, match="from 1 to 5"):
        job.load().freeze(trial, reason="Wrong.", new="later", at=9)
    job.load().freeze(trial, reason="Wrong.", new="later", at=5, name="rest")
    said = capsys.readouterr().out
    assert all(text in said for text in ("click at step 4", "The solution still passes"))
    (tmp_path / "look.sh").write_text("stat -c '%a %n' in/*; ls -m\n")
    later = st.load("later")
    [look] = later.run("script:look.sh").trials
    assert look.agent_output.splitlines() == ["755 in/empty", "600 in/key", "in"]
    [rest] = later.run("case:rest").trials
    assert (rest.reward, (rest.path / "changes/app/out.txt").read_text()) == (0, "wrong\n")


def test_a_new_task_is_a_copy_with_its_own_name(job, make_task, tmp_path):
    task = make_task({"task.toml": '[task]\nname = "us/old"  # Kept.\n'})
    trial = job.trial("us/old", 0, steps=["ls"])
    job.load().freeze(trial, reason="Gave up.", task=task, new="harder")
    [case] = load_expectations(tmp_path / "harder").case
    assert (st.load("harder").name, case.expect, load_expectations(task).case) == (
        "us/harder",
        "fail",
        [],
    )
    with pytest.raises(st.SeatrialError, match="already exists"):
        job.load().freeze(trial, reason="Again.", new="harder")


def test_without_the_task_a_new_one_starts_from_the_instruction(job, tmp_path):
    trial, blind = job.trial(steps=["ls"]), job.trial()
    with pytest.raises(st.SeatrialError, match="--task"):
        job.load().freeze(trial, reason="Why.")
    with pytest.raises(st.SeatrialError, match="no trajectory"):
        job.load().freeze(blind, reason="Why.", new="new")
    assert not (tmp_path / "new").exists()
    job.load().freeze(trial, reason="Why.", new="new")
    assert st.load("new").instruction == "Do the task.\n"
