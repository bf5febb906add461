"""The known-verdict suite, and what counts as full marks."""

import pytest

import seatrial as st

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("any_engine")]

RIGHT, WRONG = "echo done > /app/out.txt\n", "echo no > /app/out.txt\n"


def cases(**by_name):
    """Files for cases, each given as its script and its settings."""
    tables = (
        f'[[case]]\nname = "{name}"\nreason = "Known."\n{keys}\n'
        for name, (_, keys) in by_name.items()
    )
    scripts = {f"cases/{name}.sh": script for name, (script, _) in by_name.items()}
    return {"seatrial.toml": "".join(tables), **scripts}


def paid_as_written(reward, file="reward.txt"):
    """Files for a task whose reward is whatever the agent writes."""
    return {
        "solution/solve.sh": f"#!/bin/bash\necho '{reward}' > /app/out.txt\n",
        "tests/test.sh": f"#!/bin/bash\ncp /app/out.txt /logs/verifier/{file}\n",
    }


@pytest.fixture
def check(make_task):
    return lambda files, name="cases": st.load(make_task(files)).check(only=[name])[name]


def test_false_passes_and_false_failures_are_shown_apart(check):
    result = check(
        cases(
            a=(RIGHT, 'expect = "fail"'),
            b=(WRONG, 'expect = "pass"'),
            c=(RIGHT, 'expect = "pass"'),
            d=(WRONG, 'expect = "fail"'),
            e=(RIGHT, 'expect = "fail"'),
        )
    )
    assert result.status == "fail"
    assert result.summary == "2 of 5 cases got their verdict. False passes: 2. False failures: 1."
    leads = [item.message.partition(" must")[0] for item in result.evidence[:3]]
    assert leads == ["False failure: b", "False pass: a", "False pass: e"]


def test_a_reward_range_includes_its_ends(check):
    script = f"echo {0.1 + 0.2} > /app/out.txt\n"
    ranges = {"exact": [0.3, 0.3], "higher": [0.4, 1], "lower": [0, 0.2]}
    suite = cases(**{name: (script, f"reward = {ends}") for name, ends in ranges.items()})
    result = check(paid_as_written(1) | suite)
    assert [item.message for item in result.evidence if item.status == "fail"] == [
        "False failure: higher must earn 0.4 to 1, and it earned 0.3. Known. The verifier said:",
        "False pass: lower must earn 0 to 0.2, and it earned 0.3. Known.",
    ]


def test_a_case_can_start_from_the_solutions_work(check):
    suite = cases(
        kept=("true\n", 'expect = "pass"\nafter_oracle = true'),
        undone=("rm /app/out.txt\n", 'expect = "fail"\nafter_oracle = true'),
        alone=("true\n", 'expect = "fail"'),
    )
    assert check(suite).summary == "3 of 3 cases got their verdict."


@pytest.mark.parametrize(
    ("script", "keys", "words"),
    [
        (None, "", "cases/a.sh, is missing"),
        (None, 'script = "../a.sh"', "outside the task"),
        ("true\n", "after_oracle = true", "Add solution/solve.sh"),
    ],
)
def test_a_case_that_cannot_run_is_an_error_and_the_rest_still_run(check, script, keys, words):
    suite = cases(a=(script, f'expect = "fail"\n{keys}'), b=(RIGHT, 'expect = "pass"'))
    result = check(suite | {"solution/solve.sh": None})
    assert (result.status, result.summary) == ("error", "1 of 2 cases got their verdict.")
    assert words in result.evidence[0].message


def test_a_broken_script_is_a_lead_only_where_it_fails(check):
    typo = "no-such-command\n"
    result = check(cases(a=(typo, 'expect = "fail"'), b=(RIGHT + typo, 'expect = "pass"')))
    assert [(item.status, item.id) for item in result.evidence] == [
        ("review", "case:a"),
        ("pass", None),
    ]


def test_a_script_that_never_did_its_wrong_thing_is_a_lead(check):
    scripts = {
        "empty": "#!/bin/bash\n",
        "unconnected": "echo > /dev/tcp/127.0.0.1/9\n",
        "raises": "touch /app/x; python -c '1 / 0'\n",
        "refused": "echo 'x: Permission denied'; exit 1\n",
        "worked": "echo wrong > /app/out.txt; false\n",
    }
    result = check(cases(**{name: (text, 'expect = "fail"') for name, text in scripts.items()}))
    leads = {item.id for item in result.evidence if item.status == "review"}
    assert leads == {"case:empty", "case:unconnected", "case:raises"}


def test_having_no_cases_does_not_count_against_a_task(make_task):
    assert st.load(make_task()).check(only=["nop", "cases"]).verdict == "pass"


def test_a_case_is_an_agent(make_task, cli):
    path = make_task(cases(right=(RIGHT, 'expect = "pass"')))
    assert st.load(path).run("case:right").rewards == [1]
    assert cli("run", path, "--agent", "case:right").returncode == 0
    unknown = cli("run", path, "--agent", "case:rigth")
    assert unknown.returncode != 0
    assert "case:right" in unknown.stdout + unknown.stderr


@pytest.mark.parametrize(
    ("file", "full", "less", "marks"),
    [
        ("reward.txt", "80", "79", "full = 80\nfloor = 20"),
        ("reward.json", '{"a": 2, "b": 0}', '{"a": 1, "b": 9}', "full = {a = 2}\nfloor = {a = 1}"),
    ],
)
def test_the_author_says_what_full_marks_are(check, file, full, less, marks):
    suite = cases(less=(f"echo '{less}' > /app/out.txt\n", 'expect = "fail"'))
    suite["seatrial.toml"] += f"[reward]\n{marks}\n"
    files = paid_as_written(full, file) | suite
    assert [check(files, name).status for name in ("oracle", "cases")] == ["pass", "pass"]
    assert check(files | paid_as_written(less, file), "oracle").status == "fail"


def test_doing_nothing_may_earn_the_floor(check):
    files = {"tests/test.sh": "#!/bin/bash\necho 0.2 > /logs/verifier/reward.txt\n"}
    assert check(files, "nop").status != "pass"
    assert check(files | {"seatrial.toml": "[reward]\nfloor = 0.2\n"}, "nop").status == "pass"
