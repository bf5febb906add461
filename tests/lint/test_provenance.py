"""What the solution did not make or change is no demand on the agent, and what it chose is."""

import pytest

from seatrial.lint.run import lint_task

BASE = "FROM python:3.11-slim\nWORKDIR /app\n"
TOLD = "Write `/app/tally.py`, which prints a total."
SOLVES = "echo 'print(7)' > /app/tally.py"
SUMMARY = 'data = json.load(open("/app/summary.json"))\n'


@pytest.fixture
def unstated(found, in_a_test):
    def find(code, files=(), **changes):
        findings = found("alignment", files, tests=in_a_test(code), **changes)
        return [finding for finding in findings if "untested" not in finding]

    return find


@pytest.mark.parametrize(
    "build",
    [
        "RUN sh /opt/seed.sh",
        "RUN echo {} > /var/exam/sheet.json",
        "COPY orders.csv /var/exam/sheet.json",
    ],
)
def test_a_file_that_the_image_supplies(unstated, build):
    code = 'assert json.load(open("/var/exam/sheet.json"))["row_count"]'
    task = {"told": TOLD, "dockerfile": BASE + build}
    assert unstated(code, solution=SOLVES, **task) == []
    assert unstated(code, solution="date > /var/exam/sheet.json", **task) != []


def test_a_misnamed_output_is_no_fixture(unstated):
    task = {"dockerfile": BASE + "RUN sh /opt/seed.sh", "solution": "date > /app/when.txt"}
    findings = unstated('open("/app/day.txt")', told="Write `/app/when.txt`.", **task)
    assert findings == ["warning unstated-path:/app/day.txt"]


@pytest.mark.parametrize(
    ("path", "solution"),
    [
        ("/etc/passwd", None),
        ("/etc/passwd", "echo kim:x:7:7::/: >> /etc/passwd"),
        ("/var/lib/dpkg/status", None),
        ("/var/mail/kim", "adduser --gecos '' \"$1\""),
    ],
)
def test_a_file_in_which_the_system_shows_the_result(unstated, path, solution):
    code = f'assert "Home:" in open("{path}").read()'
    assert unstated(code, told="Add an account.", solution=solution) == []


@pytest.mark.parametrize(
    ("told", "solution", "n_findings"),
    [
        ("Use ffprobe.", "ffprobe -of json a.wav | jq . > /app/summary.json", 0),
        ("Use psutil.", "python - <<E\nimport psutil\nprint(psutil.cpu_times())\nE", 0),
        ("It is what `lsblk --json` prints.", None, 1),
        ("Use ffprobe.", "ffprobe a.wav | jq '{bit_rate: .}' > /app/summary.json", 1),
        ("Use any tool.", "ffprobe -of json a.wav > /app/summary.json", 1),
    ],
)
def test_the_keys_of_a_named_tool(unstated, told, solution, n_findings):
    told = f"Write `/app/summary.json`. {told}"
    assert len(unstated(SUMMARY + 'data["bit_rate"]', told=told, solution=solution)) == n_findings


def test_the_keys_of_a_quoted_command_with_no_solution(unstated):
    told = "Put what `lsblk --json` prints in `/app/summary.json`."
    assert unstated(SUMMARY + 'data["blockdevices"]', told=told, solution=None) == []


def test_a_variable_that_the_solution_never_reads(unstated):
    code = 'subprocess.run(["python", "/app/tally.py"], env={"PGHOST": "db"})'
    assert unstated(code, told=TOLD, solution=SOLVES) == []
    reads = SOLVES.replace("7", 'os.environ["PGHOST"]')
    assert unstated(code, told=TOLD, solution=reads) == ["warning unstated-variable:PGHOST"]


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        ("tally.make()", []),
        ("tally.Store()", []),
        ("tally.make().test_client()", ["warning unstated-endpoint:/rows"]),
        ("TestClient(tally.make())", ["warning unstated-endpoint:/rows"]),
    ],
)
def test_only_a_client_makes_requests(unstated, made, expected):
    code = f'import tally\nfrom starlette.testclient import TestClient\n{made}.get("/rows")'
    assert unstated(code, told="In `/app/tally.py`, write `make` and `Store.get`.") == expected


@pytest.mark.parametrize(
    "code",
    [
        'subprocess.run(["cc", "-o", "probe", "/tests/a.c"])\nsubprocess.run(["./probe"])',
        'os.system("cp /tests/test.sh .")\nopen("/app/test.sh")',
        'out = subprocess.check_output(["/v/python", "-c", "x"])\nassert "is complete" in out',
        'requests.get(f"http://localhost/probe-{time.time()}")',
        'assert set(os.listdir("/app")) == {line for line in open("/app/summary.json")}',
        "a, b = time.time(), time.time()\nassert a / b < 0.5",
    ],
)
def test_what_the_tests_make_for_themselves(unstated, code):
    assert unstated(code) == []


@pytest.mark.parametrize(("base", "n_findings"), [("ubuntu:24.04", 1), ("example.org/base:1", 0)])
def test_a_base_image_may_set_the_working_folder(unstated, base, n_findings):
    findings = unstated('open("summary.json")', dockerfile=f"FROM {base}")
    assert len(findings) == n_findings


def test_a_file_of_a_project_that_the_solution_fetches(unstated):
    solution = "git clone https://example.org/kit /app/kit\necho x > /app/kit/config.mk"
    findings = unstated('open("/app/kit/config.mk")', told="Build kit.", solution=solution)
    assert findings == ["note unstated-path:/app/kit/config.mk"]


@pytest.mark.parametrize(
    ("told", "value", "n_findings"),
    [
        ("", "knots", 1),
        ("It is in Knots.", "knots", 0),
        ("", "ada", 0),  # It is in the input.
        ("", "17.5", 0),
    ],
)
@pytest.mark.parametrize("language", ["python", "shell"])
def test_a_value_that_the_solution_chose(found, in_a_test, language, told, value, n_findings):
    checks = {
        "python": {"tests": in_a_test(f'{SUMMARY}assert data == {{"unit": "{value}"}}')},
        "shell": {"script": f'[ "$(jq -r .unit /app/summary.json)" = {value} ]'},
    }
    task = {"told": f"Write the `unit` to `/app/summary.json`. {told}", **checks[language]}
    solution = f"""echo '{{"unit": "{value}"}}' > /app/summary.json"""
    assert len(found("unstated-value", solution=solution, **task)) == n_findings
    assert found("unstated-value", solution="sort /app/orders.csv", **task) == []


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ('assert oct(Path("/app/summary.json").stat().st_mode)[-3:] == "440"', "440"),
        ('import stat\nassert stat.S_IMODE(os.stat("summary.json").st_mode) == 0o440', "440"),
        (
            'import stat\nassert stat.filemode(os.stat("summary.json").st_mode) == "-r--r-----"',
            "440",
        ),
        ("""os.system('[ "$(stat -c %a /app/summary.json)" = 440 ]')""", "440"),
        ('assert Path("/app/summary.json").owner() == "clerk"', "clerk"),
        ("""os.system('[ "$(stat -c %U /app/summary.json)" = clerk ]')""", "clerk"),
    ],
)
def test_a_mode_or_an_owner(unstated, code, wanted):
    assert unstated(code) == [f"warning unstated-mode:/app/summary.json:{wanted}"]
    assert unstated(code, told="Write /app/summary.json as clerk, with mode 0440.") == []


@pytest.mark.parametrize(("solution", "severity"), [("import heapq", "warning"), ("pass", "note")])
def test_a_search_for_the_solutions_method(unstated, solution, severity):
    code = 'assert "heapq" in Path("/app/tally.py").read_text()'
    findings = unstated(code, told=TOLD, solution=f"echo '{solution}' > /app/tally.py")
    assert findings == [f"{severity} source-search:heapq"]


@pytest.mark.parametrize(
    ("solution", "n_findings"),
    [
        ("cat /srv/key/final > /app/summary.json", 1),
        ("base64 -d < /srv/key/final > summary.json", 1),
        ("echo e30K | base64 --decode | tee /app/summary.json", 1),
        ("gunzip -c /solution/a.gz > /app/summary.json", 1),
        ("cp /tests/truth.json /app/summary.json", 1),
        ("cat > /app/summary.json <<E\n[3]\nE", 1),
        ("""python -c 'import shutil; shutil.copy("/srv/key/final", "/app/summary.json")'""", 1),
        ("cp /app/orders.csv /app/summary.json", 0),
        ("base64 -d /app/orders.csv > /app/summary.json", 0),
        ("cat /srv/key/final | sort > /app/summary.json", 0),
        ("cp /solution/a.gz /app/summary.json\nsed -i s/a/b/ /app/summary.json", 0),
    ],
)
def test_a_solution_that_copies_the_answer(found, in_a_test, solution, n_findings):
    others = ("/srv/key/final", "/tests/truth.json", "/app/orders.csv")
    lines = (f'assert open("/app/summary.json").read() == open("{p}").read()' for p in others)
    files = {"solution/a.gz": "x", "tests/truth.json": "[3]\n"}
    findings = found("copied-answer", files, solution=solution, tests=in_a_test("\n".join(lines)))
    assert len(findings) == n_findings


@pytest.mark.parametrize("key", ["sha256", "body_md5", "p95", "f1"])
def test_a_key_that_ends_in_a_number(unstated, key):
    assert unstated(f'{SUMMARY}data["{key}"]') == [f"warning unstated-key:{key}"]


@pytest.mark.parametrize(("seed", "n_findings"), [('settings["seed"]', 0), ("", 1)])
@pytest.mark.parametrize("maker", ["PCG64", "Philox", "SeedSequence"])
def test_a_generator_with_a_seed(found, in_a_test, maker, seed, n_findings):
    code = f"import numpy as np\nnp.random.Generator(np.random.{maker}({seed})).normal()"
    assert len(found("unseeded-random", tests=in_a_test(code))) == n_findings


@pytest.mark.parametrize(
    ("script", "says"),
    [
        ('pytest /tests && echo "passed"', "count as a success"),
        ("pytest -rA /tests | grep -c ^PASSED", "a right answer may lose it"),
        ("pytest /tests\npython /tests/count.py", "a right answer may lose it"),
    ],
)
def test_what_a_skip_does_depends_on_the_script(sound_task, in_a_test, script, says):
    files = {"tests/count.py": 'print(sum(t["outcome"] == "passed" for t in report))'}
    task = sound_task(
        files if "count" in script else {}, script=script, tests=in_a_test("pytest.skip()")
    )
    [finding] = [f for f in lint_task(task).findings if f.rule == "skipped-test"]
    assert says in finding.message


@pytest.mark.parametrize(
    "run", ["python /app/tests/test_outputs.py", "pytest tests/test_outputs.py"]
)
def test_tests_that_are_run_from_the_wrong_folder(sound_task, found, run):
    findings = lint_task(sound_task(script=run, name="wrong")).findings
    [finding] = [f for f in findings if f.rule == "unstated-path"]
    assert finding.advice == "Use /tests/test_outputs.py."
    assert found("unstated-path", script=f"cp -r /tests .\n{run}") == []


def test_a_function_that_workers_run_may_assert(found, in_a_test):
    code = "import torch.multiprocessing as mp\ndef work(rank):\n    assert rank\nmp.spawn(work)"
    assert found("empty-test", tests=in_a_test(code)) == []


@pytest.mark.parametrize(("line", "severity"), [("git clone", "note"), ("# git clone", "warning")])
def test_a_project_that_a_script_of_the_build_clones(unstated, line, severity):
    findings = unstated(
        'open("/app/kit/deploy.yaml")',
        {"environment/prepare.sh": f"{line} https://example.org/kit\n"},
        told="Remove the secrets from kit.",
        dockerfile=BASE + "COPY prepare.sh .\nRUN bash prepare.sh",
        solution="sed -i /key/d /app/kit/deploy.yaml",
    )
    assert findings == [f"{severity} unstated-path:/app/kit/deploy.yaml"]


@pytest.mark.parametrize(("name", "severity"), [("$(cat name)", "note"), ("memo.txt", "warning")])
def test_a_name_that_the_solution_works_out(unstated, name, severity):
    task = {"told": "Restore the files into `/app/out/`.", "solution": f'date > "/app/out/{name}"'}
    findings = unstated('open("/app/out/memo.txt")', **task)
    assert findings == [f"{severity} unstated-path:/app/out/memo.txt"]


@pytest.mark.parametrize(("name", "severity"), [("paper.log", "note"), ("notes.log", "warning")])
def test_what_a_named_tool_makes_of_a_starter_file(unstated, name, severity):
    findings = unstated(
        f'open("/app/{name}")',
        {"environment/paper.tex": "x"},
        told="Make the paper compile with xelatex.",
        dockerfile=BASE + "COPY paper.tex .",
        solution=f"xelatex paper.tex\ngrep Overfull {name}",
    )
    assert findings == [f"{severity} unstated-path:/app/{name}"]


def test_a_file_that_a_sidecar_may_supply(unstated):
    files = {
        "environment/docker-compose.yaml": "services:\n  db:\n    image: postgres:16\n",
        "environment/baseline.tsv": "x",
    }
    findings = unstated('open("/srv/baseline.tsv")', files, told=TOLD, solution=None)
    assert findings == ["note unstated-path:/srv/baseline.tsv"]


def test_a_module_that_comes_compiled(unstated):
    code = 'sys.path.insert(0, "/opt")\nimport vault\nassert vault.accepts("x")'
    assert unstated(code, told="Find a key that `/opt/vault.pyc` takes.", solution=None) == []


def test_a_label_that_is_a_key_of_the_input(unstated):
    code = 'out = subprocess.check_output(["python", "/app/tally.py"], text=True)\n'
    findings = unstated(code + 'assert "cents:" in out', told=TOLD, solution=None)
    assert [finding for finding in findings if not finding.startswith("note")] == []


@pytest.mark.parametrize(("solution", "severity"), [(SOLVES, "note"), (None, "warning")])
def test_a_script_that_the_solution_does_without(found, solution, severity):
    task = {"script": "python /app/prepare.py\npytest /tests", "solution": solution}
    assert found("unstated-path", **task) == [f"{severity} unstated-path:/app/prepare.py"]


@pytest.mark.parametrize(
    ("told", "severity"),
    [("It must build with cargo in `/app/kit`.", "note"), ("Use cargo.", "warning")],
)
def test_the_project_file_of_a_named_tool(unstated, told, severity):
    findings = unstated('open("/app/kit/Cargo.toml")', told=told, solution="date > kit/Cargo.toml")
    assert findings == [f"{severity} unstated-path:/app/kit/Cargo.toml"]


@pytest.mark.parametrize(("name", "n_findings"), [("part.csv", 0), ("index.csv", 1)])
def test_a_folder_that_the_tests_name_to_the_program(unstated, name, n_findings):
    code = f'subprocess.run(["python", "/app/tally.py", "/srv/out"])\nopen("/srv/out/{name}")'
    told = "`/app/tally.py FOLDER` must write part.csv there."
    assert len(unstated(code, told=told, solution=None)) == n_findings


@pytest.mark.parametrize(("target", "n_findings"), [("/opt/exam/", 0), ("/opt/other/", 1)])
def test_what_an_earlier_stage_supplies(unstated, target, n_findings):
    dockerfile = f"FROM gcc:14 AS maker\n{BASE}COPY --from=maker /made/ {target}"
    task = {"told": TOLD, "dockerfile": dockerfile, "solution": SOLVES}
    assert len(unstated('open("/opt/exam/total.txt")', **task)) == n_findings


@pytest.mark.parametrize(("saves", "n_findings"), [("save('m')", 0), ("open('m/config.json')", 2)])
def test_the_settings_that_a_named_library_saves(found, in_a_test, saves, n_findings):
    findings = found(
        "unstated-key unstated-value",
        told="Train with peft. Save it in `/app/m`, with the `rank` in its config.json.",
        solution=f"python - <<E\nimport peft\npeft.train(task_kind='CAUSAL').{saves}\nE",
        tests=in_a_test('assert json.load(open("/app/m/config.json"))["task_kind"] == "CAUSAL"'),
    )
    assert len(findings) == n_findings


def test_a_module_that_a_starter_file_builds(unstated):
    findings = unstated(
        'sys.path.append("/app")\nimport fast_sum',
        {"environment/setup.py": "Extension('fast_sum', ['sum.c'])"},
        told="Finish the extension.",
        dockerfile=BASE + "COPY setup.py .",
        solution=None,
    )
    assert findings == ["note unstated-path:/app/fast_sum.py"]


def test_a_named_file_of_a_cloned_project(unstated):
    task = {
        "told": "Start it with boot.sh.",
        "dockerfile": BASE + "RUN git clone https://a.org/kit",
    }
    findings = unstated('open("/app/kit/boot.sh")', solution=None, **task)
    assert findings == ["note unstated-path:/app/kit/boot.sh"]


def test_an_option_that_is_meant_to_be_wrong(unstated):
    code = 'subprocess.run(["python", "/app/tally.py", "--bad", "--bad-rows"])'
    assert unstated(code, told=TOLD, solution=None) == ["warning unstated-flag:--bad-rows"]


@pytest.mark.parametrize(("verb", "severity"), [("Read", "warning"), ("Write to", "error")])
def test_an_input_in_another_folder_can_be_found(unstated, verb, severity):
    findings = unstated('open("/app/orders.csv")', told=f"{verb} `/data/orders.csv`.")
    assert findings == [f"{severity} mismatched-path:/app/orders.csv"]


@pytest.mark.parametrize(
    ("build", "severities"),
    [("", ["error"]), ("RUN sh /seed.sh", ["warning"]), ("COPY --from=a /x /opt/probe", [])],
)
def test_the_build_may_put_an_input_in_two_folders(unstated, build, severities):
    task = {"told": "Compare with `/app/probe`.", "dockerfile": BASE + build}
    findings = unstated('subprocess.run(["/opt/probe"])', **task)
    assert findings == [f"{severity} mismatched-path:/opt/probe" for severity in severities]
