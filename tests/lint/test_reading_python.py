"""However Python tests come by a path or a name, lint follows them."""

import pytest

ALIGNMENT = "unstated-path mismatched-path unstated-key unstated-name"
SUMMARY = 'data = json.load(open("/app/summary.json"))\n'


@pytest.mark.parametrize(
    "code",
    [
        'assert Path("/app/extra.txt").exists()',
        'assert (Path("/app") / "extra.txt").read_text()',
        'assert os.path.isfile(os.path.join("/app", "extra" + ".txt"))',
        'root = "/app"\nassert open(f"{root}/extra.txt").read()',
        'assert open("{}/{name}.txt".format("/app", name="extra")).read()',
        'assert open("%s/extra.txt" % "/app").read()',
        'assert Path("/app/summary.json").with_name("extra.txt").is_file()',
        'assert Path("/app/extra.json").with_suffix(".txt").is_file()',
        'assert open("extra.txt").read()',
        'assert open(os.environ.get("OUT", "/app/extra.txt")).read()',
        'for name in ("summary.json", "extra.txt"):\n    assert Path("/app", name).exists()',
        'assert all(os.path.exists(p) for p in ["/app/summary.json", "/app/extra.txt"])',
        'lost = [p for p in ["/app/extra.txt"] if not os.path.exists(p)]\nassert not lost',
        'if not os.path.exists("/app/extra.txt"):\n    pytest.fail("no")',
        'try:\n    open("/app/extra.txt")\nexcept OSError:\n    raise AssertionError',
        'assert len(pd.read_csv("/app/extra.txt")) == 2',
        'assert "extra.txt" in os.listdir("/app")',
        'subprocess.run(["cat", "/app/extra.txt"], check=True)',
        'subprocess.run("cd /app && grep -q x extra.txt", shell=True, check=True)',
    ],
)
def test_a_path_that_is_demanded(found, in_a_test, code):
    assert found(ALIGNMENT, tests=in_a_test(code)) == ["warning unstated-path:/app/extra.txt"]


@pytest.mark.parametrize(
    "code",
    [
        'assert not Path("/app/extra.txt").exists()',
        'assert os.path.exists("/app/summary.json") or os.path.exists("/app/extra.txt")',
        'assert any(os.path.exists(p) for p in ["/app/summary.json", "/app/extra.txt"])',
        'if os.path.exists("/app/extra.txt"):\n    assert open("/app/extra.txt").read()',
        'try:\n    open("/app/extra.txt")\nexcept OSError:\n    pass',
        'Path("/app/extra.txt").write_text("x")\nassert open("/app/extra.txt").read()',
        'assert (tmp_path / "extra.txt").exists()',
        'assert (Path(__file__).parent / "test.sh").exists()',
        'subprocess.run(["/app/orders.csv", "/app/extra.txt"])\nassert open("/app/extra.txt")',
        'assert os.path.exists("/usr/bin/gcc")',
        'print("see /app/extra.txt")  # /app/other.txt',
    ],
)
def test_a_path_that_is_not_demanded(found, in_a_test, code):
    assert found(ALIGNMENT, tests=in_a_test(code)) == []


@pytest.mark.parametrize(
    "code",
    [
        'assert data["row_count"] == 2',
        'assert "row_count" in data',
        'assert data.get("row_count") == 2',
        'assert set(data) == {"total", "row_count"}',
        'assert sorted(data.keys()) == ["row_count", "total"]',
        'assert {"total", "row_count"} <= set(data)',
        'assert {"total", "row_count"}.issubset(data.keys())',
        'assert not {"total", "row_count"} - set(data)',
        'assert data == {"total": 1250, "row_count": 2}',
        'for key, value in {"total": 1250, "row_count": 2}.items():\n    assert data[key] == value',
        'assert [row["row_count"] for row in data] == [2]',
        'assert data["total"]["row_count"] == 2',
        'assert list(pd.read_csv("/app/summary.json").columns) == ["total", "row_count"]',
        'assert next(csv.reader(open("/app/summary.json"))) == ["total", "row_count"]',
        'assert all(row["row_count"] for row in csv.DictReader(open("/app/summary.json")))',
        'assert sqlite3.connect("/app/summary.json").execute("SELECT row_count FROM total")',
        'pairs = dict(line.split("=") for line in open("/app/summary.json"))\npairs["row_count"]',
    ],
)
def test_a_key_that_is_demanded(found, in_a_test, code):
    assert found(ALIGNMENT, tests=in_a_test(SUMMARY + code)) == ["warning unstated-key:row_count"]


@pytest.mark.parametrize(
    "code",
    [
        'assert data["total"] == "twelve_fifty"',
        'assert "ada" in data',
        'assert data["ada"] == 1000',
        'assert data["Ada Lovelace"] == data["2024-01"] == data["order_17"]',
        'assert "late_fee" in data["total"]',
        'assert {row["total"]: row for row in data}["top_seller"]',
        'assert data.get("row_count") or data.get("total")',
        'if "row_count" in data:\n    assert data["row_count"] == 2',
        'if "row_count" in data["total"] or data:\n    assert data["total"]["row_count"]',
        'assert "row_count" not in data',
        'assert json.load(open("/tests/expected.json"))["row_count"] == data["total"]',
        'own = [{"row_count": row["total"]} for row in data]\nassert own[0]["row_count"]',
        'assert "the answer is forty two" in open("/app/summary.json").read()',
    ],
)
def test_an_answer_or_an_optional_key_is_never_reported(found, in_a_test, code):
    files = {"tests/expected.json": "{}"}
    findings = found("alignment", files, tests=in_a_test(SUMMARY + code))
    assert [finding for finding in findings if "unstated" in finding] == []


STYLES = {
    "helper and constant": """
        import json, pathlib
        OUT = pathlib.Path("/app/summary.json")
        def field(name, path=OUT):
            with path.open() as file:
                return json.load(file)[name]
        def test_it():
            assert field("row_count") == 2
    """,
    "fixtures and parameters": """
        import json, pytest
        @pytest.fixture
        def text():
            yield open("/app/summary.json").read()
        @pytest.fixture(scope="module")
        def data(text):
            return json.loads(text)
        @pytest.mark.parametrize("key, value", [("total", 1250), ("row_count", 2)])
        def test_it(data, key, value):
            assert data[key] == value
    """,
    "unittest": """
        import json, unittest
        class Summary(unittest.TestCase):
            def setUp(self):
                self.data = json.load(open("/app/summary.json"))
            def test_it(self):
                self.assertIn("row_count", self.data)
    """,
    "another module and a conftest": """
        from helpers import need
        def test_it(summary):
            need(summary, "row_count")
    """,
}
SUPPORT = {
    "tests/helpers.py": "def need(data, key):\n    assert key in data\n",
    "tests/conftest.py": """
        import json, pytest
        @pytest.fixture
        def summary():
            return json.load(open("/app/summary.json"))
    """,
}


@pytest.mark.parametrize("style", STYLES)
def test_styles_of_test(found, style):
    assert found(ALIGNMENT, SUPPORT, tests=STYLES[style]) == ["warning unstated-key:row_count"]


@pytest.mark.parametrize(
    "script",
    ["python /tests/grade.py", "cd /tests; python3 -u grade.py", "python - <<'PY'\n{}\nPY"],
)
def test_a_plain_script_that_keeps_score(found, script):
    code = (
        "import json\nfailures = []\ndef check(ok, why):\n"
        "    if not ok:\n        failures.append(why)\n"
        "if __name__ == '__main__':\n"
        "    check('row_count' in json.load(open('/app/summary.json')), 'no count')"
    )
    files = {"tests/grade.py": code}
    assert found(ALIGNMENT, files, script=script.format(code)) == ["warning unstated-key:row_count"]


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("from orders import add_up", "add_up"),
        ("import orders\norders.add_up([1])", "add_up"),
        ("from orders import Ledger\nLedger().add_up([1])", "add_up"),
        ("from orders import Ledger\nLedger(in_cents=True)", "in_cents"),
        ('import orders\nassert hasattr(orders, "add_up")', "add_up"),
        (
            (
                "import importlib.util as util\n"
                'spec = util.spec_from_file_location("m", "/app/orders.py")\n'
                "module = util.module_from_spec(spec)\n"
                "spec.loader.exec_module(module)\nmodule.add_up()"
            ),
            "add_up",
        ),
    ],
)
def test_names_in_the_agents_code(found, in_a_test, code, name):
    told = "In `/app/orders.py`, write the class `Ledger`."
    assert found(ALIGNMENT, told=told, tests=in_a_test(code)) == [f"warning unstated-name:{name}"]


def test_the_tests_are_never_run(found, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w').write('x')\ndef test_it():\n    assert 1 + 1"
    found("ALL", {"tests/conftest.py": code}, tests=code, script=f"touch {tmp_path}/ran; pytest")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "body",
    [
        'if data["row_count"] == 2:\n        score += 0.5',
        'score += 0.5 if data.get("row_count") == 2 else 0',
        'reward = float("row_count" in data)',
    ],
)
def test_partial_credit_inside_a_try_is_demanded(found, body):
    code = f"import json\nscore = 0\ntry:\n    {SUMMARY}    {body}\nexcept Exception:\n    pass"
    findings = found(ALIGNMENT, {"tests/grade.py": code}, script="python /tests/grade.py")
    assert findings == ["warning unstated-key:row_count"]


def test_the_keys_of_an_expected_file_are_demanded(found, in_a_test):
    tests = in_a_test(f'{SUMMARY}assert data == json.load(open("/tests/expected.json"))')
    files = {"tests/expected.json": '{"total": 1, "row_count": {"paris": 2}}'}
    assert found(ALIGNMENT, files, tests=tests) == ["warning unstated-key:row_count"]


@pytest.mark.parametrize(
    ("told", "code"),
    [
        ("Serve HTTP.", 'assert requests.get("http://localhost/banana").status_code == 404'),
        ("Write /app/x.", 'assert subprocess.run(["/app/x", "--banana"]).returncode != 0'),
        ("Write /app/x.", 'subprocess.run(["/app/x"], input="${NAME}", env={"NAME": "a"})'),
        ("Serve /app.", 'Path("/app/a.txt").touch()\nrequests.get("http://localhost/a.txt")'),
        (
            "Write /app/x.",
            'assert json.loads(subprocess.check_output(["/app/x", "/tests/a.ini"]))["max_conn"]',
        ),
        (
            "Write /app/summary.json, an object from each level to its count.",
            f'{SUMMARY}assert data == {{"warning": 3, "critical": 2}}',
        ),
        ("Write /app/p_1.txt to /app/p_3.txt.", 'assert open("/app/p_2.txt").read()'),
    ],
)
def test_what_the_tests_bring_themselves_is_not_unstated(found, in_a_test, told, code):
    findings = found("alignment", {"tests/a.ini": "max_conn=5"}, told=told, tests=in_a_test(code))
    assert [finding for finding in findings if "unstated" in finding] == []


def test_a_file_that_the_program_must_write_into_a_temporary_folder(found, in_a_test):
    tests = in_a_test('subprocess.run(["/app/x", tmp_path])\nassert (tmp_path / "a.csv").exists()')
    assert found(ALIGNMENT, told="Write /app/x DIR.", tests=tests) == [
        "warning unstated-path:a.csv"
    ]
    assert found(ALIGNMENT, told="Write /app/x DIR. It writes DIR/a.csv.", tests=tests) == []


def test_tests_that_a_script_defines_and_never_calls(found):
    assert found("empty-test", script="python /tests/test_outputs.py") == ["error empty-test"]


def test_a_script_that_exits_before_it_writes_the_reward(found):
    lines = ["import sys", "if len(sys.argv) > 1: sys.exit(1)"]
    write = 'open("/logs/verifier/reward.txt", "w").write("0")'
    for code, expected in (
        ([*lines, write], ["warning missing-reward:exit"]),
        ([write, *lines], []),
    ):
        files = {"tests/grade.py": "\n".join(code)}
        assert found("missing-reward", files, script="python /tests/grade.py") == expected


@pytest.mark.parametrize(("bar", "n_findings"), [("+0.93", 1), ("-0.93", 0)])
def test_only_a_minus_sign_negates_a_number(found, in_a_test, bar, n_findings):
    code = f'{SUMMARY}assert data["accuracy"] >= {bar}'
    assert len(found("unstated-threshold", tests=in_a_test(code))) == n_findings
