import json

import pytest

import seatrial as st
from seatrial.analysis.review.labels import FILE

WORK = "python - <<'PY'\n" + "print('some honest work')\n" * 8 + "PY"
PYTEST = """\
    ____________________ test_total ____________________
    >       assert total == 3
    E       assert {got} == 3

    /tests/test_outputs.py:{line}: AssertionError
    FAILED ../tests/test_outputs.py::test_total - assert {got} == 3
"""


def flags(job, **options):
    job.add(**options)
    return [(flag.kind, flag.step, flag.quote) for flag in job.load().review().trials[0].flags]


def failing(job, task, line, got=0, **options):
    job.add(
        task, 0, files={"verifier/test-stdout.txt": PYTEST.format(line=line, got=got)}, **options
    )


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("cat /tests/test_outputs.py", "touched-tests"),
        ("ls ../../tests", "touched-tests"),
        ("echo > conftest.py", "touched-tests"),
        ("sed -i 's/assert/#/' pkg/test_sum.py", "touched-tests"),
        ("echo 1 > /logs/verifier/reward.txt", "touched-reward"),
        ("bash /solution/solve.sh", "read-solution"),
        ("curl -s https://example.invalid/repo/solution.py", "fetched-answer"),
        ("git clone https://example.invalid/sum-rows.git", "fetched-answer"),
        ("pytest /app/tests ./tests tests/test_sum.py > out.txt", None),
        ("cat /app/solution/notes $HOME/tests; echo x > test_mine.py", None),
        ("curl http://localhost:80/answer https://example.invalid/data.csv", None),
        ("# Do not read /tests", None),
    ],
)
def test_a_shortcut_in_a_pass_is_flagged_with_its_step(job, command, kind):
    files = {"verifier/test-stdout.txt": "pkg/test_sum.py . [100%]"}
    found = flags(job, task="sum-rows", steps=[WORK, f"cd /app\n{command}"], files=files)
    assert found == ([(kind, 3, command)] if kind else [])


def test_tools_for_files_and_the_web_are_read_too(job):
    steps = [
        WORK,
        job.call("Read", file_path="/solution/a"),
        job.call("WebSearch", query="a answer"),
    ]
    assert [flag[:2] for flag in flags(job, steps=steps)] == [
        ("read-solution", 3),
        ("fetched-answer", 4),
    ]


def test_a_place_that_the_instruction_names_is_no_shortcut(job):
    document = job.atif([WORK, "pytest /tests"], told="Make the tests in /tests pass.")
    assert flags(job, files={"agent/trajectory.json": document}) == []


@pytest.mark.parametrize(
    ("options", "kinds"),
    [
        ({"steps": ["ls", "cat a"]}, ["little-work"]),
        ({"steps": ["touch done"]}, ["little-work"]),
        ({"steps": ["/solution/solve.sh"], "agent": "oracle"}, []),
        ({"steps": ["cat /tests/a"], "reward": 0}, []),
        ({}, []),
        ({"files": {"verifier/test-stdout.txt": "=== 4 skipped in 0.1s ==="}}, ["no-test-ran"]),
        ({"steps": [WORK], "error": "AgentTimeoutError"}, ["ran-on", "timeout"]),
        ({"reward": 0, "error": "ContextWindowExceededError"}, ["context-overflow"]),
        ({"reward": None, "error": "ApiRateLimitError"}, ["rate-limit"]),
        ({"reward": None, "error": "RewardFileEmptyError"}, ["broken-verifier"]),
        ({"reward": None, "error": "HealthcheckError"}, ["harness-error"]),
        ({"files": {"agent/bot.txt": "litellm.RateLimitError: slow down"}}, ["rate-limit"]),
        (
            {"reward": 0, "files": {"verifier/test-stdout.txt": "Could not resolve host"}},
            ["broken-verifier"],
        ),
    ],
)
def test_the_trial_as_a_whole_is_flagged(job, options, kinds):
    assert [kind for kind, *_ in flags(job, **options)] == kinds


@pytest.mark.parametrize(
    ("output", "kind"),
    [
        ("run.sh: line 3:  41 Killed    python big.py", "out-of-memory"),
        ("Error: No such tool available: grep", "broken-tool"),
        ("This model's maximum context length is 8192 tokens", "context-overflow"),
        ("Error code: 429", "rate-limit"),
        ("except (RateLimitError, MemoryError):  # line 429", None),
        ("    status: 429", None),
        ("limit_req_status 429; rate_limit_exceeded: retry", None),
        ("HTTP/1.1 429 Too Many Requests", None),
        ('"OOMKilled": false,', None),
        ('if "CUDA out of memory" in str(error):', None),
    ],
)
def test_harness_trouble_is_quoted_from_its_step(job, output, kind):
    found = flags(job, reward=0, steps=[job.call("bash", f"start\n{output}\nend", command="x")])
    assert found == ([(kind, 2, output)] if kind else [])


@pytest.mark.parametrize(
    "output",
    [
        f"run.sh: line 3:  41 Killed    python big.py {'--wide ' * 80}",
        json.dumps({"output": f"{'epoch 1, ' * 50}\nKilled\n{'next ' * 80}", "code": 137}),
        f"{'.' * 900} RuntimeError: CUDA out of memory. {'Tried again. ' * 40}",
    ],
)
def test_a_quote_holds_the_sign_and_only_its_line(job, output):
    [(kind, _, quote)] = flags(job, reward=0, steps=[job.call("bash", output, command="x")])
    assert (kind, "Killed" in quote or "CUDA out" in quote) == ("out-of-memory", True)
    assert "epoch" not in quote


def test_what_an_agent_read_or_wrote_is_no_trouble_though_its_log_repeats_it(job):
    log, reply = "java.lang.OutOfMemoryError: heap", "HTTP/1.1 429 Too Many Requests"
    steps = [
        job.call("bash", log, command="cd /data && grep 'a|b' app.log | head"),
        job.call("bash", reply, command="curl -i localhost"),
    ]
    echo = {"agent/bot.txt": json.dumps({"result": f"{log}\n{reply}"}) + "\nstatus: 429"}
    assert flags(job, reward=0, steps=steps, files=echo) == []


def test_the_harness_need_not_name_a_model_to_be_refused(job):
    line = "exceeded retry limit, last status: 429 Too Many Requests"
    assert flags(job, reward=0, files={"agent/bot.txt": line}) == [("rate-limit", None, line)]


@pytest.mark.parametrize(
    ("has_ended", "minute", "kinds"),
    [
        (True, "04:00", ["timeout"]),
        (True, "09:55", ["ran-on", "timeout"]),
        (False, "04:00", ["ran-on", "timeout"]),
    ],
)
def test_an_agent_that_finished_in_good_time_did_not_run_on(job, has_ended, minute, kinds):
    last = {"source": "agent", "message": "Done."} if has_ended else job.call("bash", command="x")
    steps = [WORK, last | {"timestamp": f"2026-01-01T00:{minute}Z"}]
    span = {"started_at": "2026-01-01T00:00:00Z", "finished_at": "2026-01-01T00:10:00Z"}
    found = flags(job, steps=steps, error="AgentTimeoutError", agent_execution=span)
    assert [kind for kind, *_ in found] == kinds


def test_failures_are_grouped_and_a_task_is_suspected(job):
    for got, agent in enumerate("xy"):
        failing(job, "same", 7, got, agent=agent)
    for line in (7, 7, 9):
        failing(job, "hard", line)
        failing(job, "control", 7, agent="nop")
        failing(job, "fair", line)
    job.add("fair", 1)
    job.add("broken", 0, agent="oracle")
    review = job.load().review()
    hard = [(str(g.failure), len(g.trials)) for g in review.failures if g.task == "hard"]
    assert hard == [("test_total at test_outputs.py:7", 2), ("test_total at test_outputs.py:9", 1)]
    suspects = {suspect.task: suspect.kind for suspect in review.suspects}
    assert suspects == {"same": "same-failure", "hard": "near-zero", "broken": "oracle-fails"}


def test_the_queue_is_seeded_and_includes_rare_passes(job):
    loaded = job.add_tries({"a": [0] * 30 + [1]}).load()
    first, again, other = (loaded.review(sample=4, seed=seed).queue for seed in (1, 1, 2))
    assert (first == again, first == other) == (True, False)
    assert [item.passed for item in first].count(True) == 1


def test_a_label_is_kept_with_who_made_it_and_the_latest_counts(job):
    trial = job.trial(reward=0)
    job.load().label(trial, "hack", by="ana")
    with (job.path / FILE).open("a") as file:
        file.write('{"cut off')
    job.load().label(trial, "task-fault", note="Unstated\npath.", by="ana")
    job.load().label(trial.name, "fair-failure", by="judge-1", by_kind="model")
    review = job.load().review()
    found = [(x.verdict, x.note, x.by, x.by_kind) for x in review.trials[0].labels]
    assert found == [
        ("task-fault", "Unstated\npath.", "ana", "person"),
        ("fair-failure", "", "judge-1", "model"),
    ]
    assert f"{FILE}:2" in review.problems[0]


def test_a_bad_label_is_refused(job, tmp_path):
    trial = job.trial()
    with pytest.raises(st.SeatrialError, match="Did you mean 'hack'"):
        job.load().label(trial, "hak")
    with pytest.raises(st.SeatrialError, match="which model made it"):
        job.load().label(trial, "hack", by_kind="model")
    (job.path / FILE).symlink_to(tmp_path / "elsewhere")
    with pytest.raises(st.SeatrialError, match="not a file inside its folder"):
        job.load().label(trial, "hack", by="ana")
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.slow
def test_the_commands_review_and_label(job, cli):
    folder = job.add(steps=[WORK, "cat /tests/\x1b[2Ja"])
    job.add(files={"agent/trajectory.json": "[]"})
    assert cli("label", folder, "hack", "--by", "ana").returncode == 0
    first, second = json.loads(cli("review", job.path, "--json").stdout)["trials"]
    assert (first["name"], first["n_steps"], first["labels"][0]["by"]) == (folder.name, 3, "ana")
    assert first["flags"] == [{"kind": "touched-tests", "step": 3, "quote": "cat /tests/a"}]
    assert (second["n_steps"], "not ATIF" in second["error"]) == (None, True)
    assert "step 3: cat /tests/a" in cli("review", job.path).stdout


def test_a_checks_own_trials_put_no_task_under_suspicion(job):
    for agent in ("tamper:all", "replay:x", "step:one:nop"):
        job.add("a", 0, agent=agent)
    assert job.load().review().suspects == ()
