"""What counts as having been told."""

import pytest

from seatrial.lint.run import lint_task

PATHS = "unstated-path mismatched-path"


@pytest.mark.parametrize(
    "told",
    [
        "Write /app/out/day_3.json.",
        "Write **/app/out/day_3.json**!",
        "Write /app/out/day\\_3.json, please",
        "| File | Holds |\n|---|---|\n| `/app/out/day_3.json` | all |",
        "```\ncat /app/out/day_3.json\n```",
        "Write `/app/out/day_<n>.json` for each day.",
        "Write `/app/out/{name}.json`.",
        "Write `/app/out/*.json`.",
        "In `/app/out/`, write\n`day_1.json` to `day_9.json`.",
        "Write `out/day_3.json`.",
        "The project is `/app`:\n\n```\nout/\n  day_3.json\n```",
    ],
)
def test_ways_to_give_a_path(found, in_a_test, told):
    tests = in_a_test('assert open("/app/out/day_3.json").read()')
    assert found(PATHS, told=told, tests=tests) == []
    assert found(PATHS, told=told, tests=tests.replace("/app/out/day_3", "/srv/week")) != []


def test_a_path_with_spaces_and_accents(found, in_a_test):
    tests = in_a_test('assert open("/app/résumés/last year.txt").read()')
    assert found(PATHS, told="Write `/app/résumés/last year.txt`.", tests=tests) == []


def test_a_near_match_is_suggested(sound_task):
    told = 'Write `{"totals": N}` to `/app/sumary.json`.'
    findings = {f.rule: f for f in lint_task(sound_task(told=told)).findings}
    assert '"totals"' in findings["unstated-key"].advice
    assert "/app/sumary.json" in findings["unstated-path"].advice


def test_a_finding_marks_the_name_on_its_line(sound_task):
    task = sound_task(told="Write a JSON object with one key to `/app/summary.json`.")
    [finding] = lint_task(task).findings
    line = (task / finding.file).read_text().splitlines()[finding.line - 1]
    assert line[finding.column - 1 : finding.end_column - 1] == "total"


@pytest.mark.parametrize(
    ("dockerfile", "ignored", "severity"),
    [
        ("COPY . /app/", "", "note"),
        ("COPY *.py /app/", "", "note"),
        ("RUN echo 'total = 0' > /app/x.py", "", "note"),
        ("COPY . /app/", "starter.py", "warning"),
        ("COPY orders.csv /app/  \n# total", "", "warning"),
    ],
)
@pytest.mark.parametrize("listing", [".dockerignore", "Dockerfile.dockerignore"])
def test_a_name_in_the_starter_files_is_a_note(found, dockerfile, ignored, severity, listing):
    files = {
        "environment/starter.py": "result = {'total': None}",
        f"environment/{listing}": ignored,
    }
    told, dockerfile = "Write `/app/summary.json`.", f"FROM python:3.11-slim\n{dockerfile}\n"
    findings = found("unstated-key", files, told=told, dockerfile=dockerfile)
    assert findings == [f"{severity} unstated-key:total"]


def test_a_file_that_only_the_solution_copies_in(sound_task, in_a_test):
    files = {"solution/rates.csv": "1", "solution/solve.sh": "cp /solution/rates.csv /app/"}
    task = sound_task(files, tests=in_a_test('assert open("/app/rates.csv").read()'))
    [finding] = [f for f in lint_task(task).findings if f.rule == "unstated-path"]
    assert finding.id == "unstated-path:/app/rates.csv"
    assert "the solution makes" in finding.message


def test_each_step_is_held_to_what_has_been_told_so_far(found, in_a_test):
    reads = in_a_test('assert open("/app/one.txt").read() + open("/app/two.txt").read()')
    files = {"steps/a/instruction.md": "Write /app/one.txt.", "steps/a/tests/test_a.py": reads}
    files |= {"steps/b/instruction.md": "Write /app/two.txt.", "steps/b/tests/test_b.py": reads}
    config = '[[steps]]\nname = "a"\n[[steps]]\nname = "b"\n'
    findings = found(PATHS, files, config=config, told=None, tests=None)
    assert findings == ["warning unstated-path:/app/two.txt"]


@pytest.mark.parametrize(
    ("rule", "code", "told"),
    [
        ("unstated-order", 'for a, b in zip(d, d[1:]):\n    assert a["n"] <= b["n"]', "ascending"),
        ("unstated-order", 'for i in range(9):\n    assert d[i]["n"] < d[i + 1]["n"]', "in order"),
        ("unstated-threshold", 'assert d["rmse"] < 2.5', "an RMSE under 2.5"),
        ("unstated-threshold", 'assert d["f1"] > 0.8', "an F1 of 90% or more"),
        ("unstated-tolerance", 'assert d["n"] == pytest.approx(3, rel=1e-6)', "within 1e-6"),
        ("exact-listing", 'assert len(list(Path("/app").iterdir())) == 2', "no other files"),
        (
            "exact-listing",
            'assert {p.name for p in Path("/app").iterdir()} == {"a"}',
            "only a file",
        ),
        ("unstated-message", 'assert open("/app/summary.json").read().startswith("Sum:")', "Sum:"),
        ("unstated-endpoint", 'requests.get("http://localhost/users/7")', "GET /users/{id}"),
        (
            "unstated-checksum",
            'h = hashlib.md5()\nh.update(open("orders.csv").read())\nassert h.digest() == "a"',
            "leave the input unchanged",
        ),
    ],
)
def test_a_condition_is_reported_until_it_is_stated(found, in_a_test, rule, code, told):
    tests = in_a_test(f'd = json.load(open("/app/summary.json"))\n{code}')
    assert len(found(rule, told="Write /app/summary.json.", tests=tests)) == 1
    assert found(rule, told=f"Write /app/summary.json, with {told}", tests=tests) == []


def test_a_set_has_no_order(found, in_a_test):
    code = 'assert {row["n"] for row in json.load(open("/app/summary.json"))} == {"a", "b", "c"}'
    assert found("unstated-order", tests=in_a_test(code)) == []
    assert found("unstated-order", tests=in_a_test(code.replace("{", "[").replace("}", "]"))) != []


@pytest.mark.parametrize("code", ['assert 0.8 < d["accuracy"] < 0.9', 'assert d["total"] > 1200'])
def test_a_loose_check_of_the_answer_is_no_threshold(found, in_a_test, code):
    tests = in_a_test(f'd = json.load(open("/app/summary.json"))\n{code}')
    assert found("unstated-threshold", tests=tests) == []


@pytest.mark.parametrize(
    ("config", "severity"),
    [
        ("", "warning"),
        ("[environment]\nallow_internet = false", "error"),
        ('[verifier]\nnetwork_mode = "no-network"', "error"),
        ('[environment]\nallow_internet = false\n[verifier]\nnetwork_mode = "public"', "warning"),
    ],
)
def test_installing_with_no_network_is_an_error(found, config, severity):
    script = "uvx --with pytest==8.4.1 pytest /tests"
    findings = found("verifier-runtime-install", config=config, script=script)
    assert findings == [f"{severity} verifier-runtime-install:uvx"]


def test_settings_that_slipped_under_metadata(found):
    config = '[metadata]\nartifacts = ["/app"]\nagent = "x"\n[metadata.verifier]\ntimeout_sec = 9\n'
    assert found("unknown-config-field", config=config) == [
        "error unknown-config-field:metadata.artifacts",
        "error unknown-config-field:metadata.verifier",
    ]


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("FROM base", ["error agent-image-test-leak:/old.sh"]),
        ("FROM python:3.11-slim", []),
        ("RUN rm /old.sh", []),
    ],
)
def test_only_what_stays_in_the_last_stage_leaks(found, rest, expected):
    script = "#!/bin/bash\npython /solution/summarise.py > /app/summary.json\n"
    dockerfile = f"FROM python:3.11-slim AS base\nCOPY old.sh /\n{rest}\n"
    files = {"environment/old.sh": script}
    assert found("leak", files, solution=script, dockerfile=dockerfile) == expected


@pytest.mark.parametrize(
    ("name", "told", "is_found"),
    [("grade.py", "", True), ("grade.py", "Try grade.py.", False), ("upgrade.py", "", False)],
)
def test_a_grader_that_the_tests_run_from_the_image_leaks(found, in_a_test, name, told, is_found):
    leaks = found(
        "leak",
        {f"environment/{name}": "import json\n"},
        config='version = "1.0"\n',
        told=f"Write `total` to /app/summary.json. {told}",
        tests=in_a_test(f"subprocess.run(['python', '/opt/{name}'], check=True)"),
        dockerfile=f"FROM python:3.11-slim\nCOPY {name} /opt/\n",
    )
    assert leaks == [f"warning agent-image-test-leak:/opt/{name}"] * is_found


@pytest.mark.parametrize(("runner", "count"), [("", 1), ("/tests/in_child.py /app ", 0)])
def test_code_that_is_imported_in_a_child_has_no_rights_of_the_tests(found, runner, count):
    files = {
        "environment/orders.py": "total = 0\n",
        "tests/test.sh": f"#!/bin/bash\npython {runner}-m pytest /tests/test_outputs.py\n",
    }
    tests = (
        "import sys\nsys.path.append('/app')\nimport orders\ndef test_a(): assert orders.total\n"
    )
    dockerfile = "FROM python:3.11-slim\nCOPY orders.py /app/\n"
    assert len(found("imported-agent-code", files, tests=tests, dockerfile=dockerfile)) == count
