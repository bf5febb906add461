"""A demand is proved by trials, lint then shows that, and either repair settles it."""

import json

import pytest

import seatrial as st
from seatrial.views.gate import gate_view
from seatrial.workbench.page import Action
from seatrial.workbench.session import TaskSession
from seatrial.workbench.task_page import TaskPage

pytestmark = pytest.mark.slow

SCRIPT = "#!/bin/bash\npython /tests/check.py\necho $((! $?)) > /logs/verifier/reward.txt\n"
WEIGHT = {
    "instruction.md": "Write /app/w.json with the `mass` 7 and a `unit`.\n",
    "solution/solve.sh": """#!/bin/bash\necho '{"mass": 7, "unit": "kg"}' > /app/w.json\n""",
    "tests/test.sh": SCRIPT,
    "tests/check.py": """\
        import json
        got = json.load(open("/app/w.json"))
        assert got["mass"] == 7
        assert got["unit"] == "kg"
    """,
}


def variants(task):
    return task.check(only=["variants"])["variants"]


def found(check):
    return {item.id: item for item in check.evidence if item.status in ("fail", "review")}


def linted(task):
    return {f.id: f.severity for f in task.lint().findings if f.group == "alignment"}


def test_from_a_suspect_to_its_repair(make_task, any_engine, cli):
    task, name = st.load(make_task(WEIGHT)), "unstated-value:kg"
    assert linted(task) == {name: "warning"}
    gate = task.check(only=["lint", "variants"])
    [proof] = gate.findings
    assert (proof.id, proof.status, proof.file, proof.line) == (name, "fail", "tests/check.py", 4)
    assert "a `unit`" in proof.message
    assert name not in [item.id for item in gate["lint"].evidence]
    assert [offer.to for offer in proof.offers] == ["instruction", "tests"]
    assert "Loosen the test" in gate_view(gate)
    assert linted(task) == {name: "error"}

    page = TaskPage(TaskSession(task.path, lambda _: None))
    card = next(card for card in page.board().cards() if card.evidence.offers)
    assert 'data-action="offer"' in page.html()
    page.handlers()["offer"](Action("offer", {"card": card.key, "to": "instruction"}))
    assert b"`kg`" in page.session.proposal.edits[0].new

    done = cli("loosen", task.path, "--write", "--json")
    assert (done.returncode, json.loads(done.stdout)["loosened"]) == (0, [name])
    assert "kg" not in (task.path / "tests/check.py").read_text()
    assert linted(task) == {}


def test_a_path_in_another_folder_fails_the_gate_only_once_it_is_proved(make_task, any_engine):
    asked = "Write /data/w.json with the `mass` 7 and the `unit` `kg`.\n"
    task, name = st.load(make_task(WEIGHT | {"instruction.md": asked})), "mismatched-path"
    for checks, status in ((["lint"], "review"), (["lint", "variants"], "fail")):
        found = [(item.id, item.status) for item in task.check(only=checks).findings]
        assert found == [(f"{name}:/app/w.json", status)]


@pytest.mark.thorough
def test_what_lint_was_told_holds_for_the_proof(make_task, any_engine):
    task = st.load(
        make_task({**WEIGHT, "seatrial.toml": 'version = 1\n[lint]\nignore = ["unstated-value"]\n'})
    )
    check = variants(task)
    assert (check.status, check.evidence[0].status) == ("pass", "accepted")


@pytest.mark.thorough
def test_a_trial_clears_a_suspect_until_the_files_change(make_task, any_engine):
    lenient = SCRIPT.replace("python", "python -O")
    task = st.load(make_task({**WEIGHT, "tests/test.sh": lenient}))
    variants(task)
    assert linted(task) == {"unstated-value:kg": "note"}
    task = st.load(task.path.rename(task.path.with_name("renamed")))
    assert linted(task) == {"unstated-value:kg": "note"}
    (task.path / "tests/test.sh").write_text(SCRIPT)
    assert linted(task) == {"unstated-value:kg": "warning"}


@pytest.mark.thorough
def test_a_name_that_a_library_needs_is_not_proved(make_task, any_engine):
    code = "def pack(text, maxsplit=1):\n    return text.split(maxsplit=maxsplit)"
    files = {
        "instruction.md": "Write `pack(text)` in /app/a.py.\n",
        "solution/solve.sh": f"#!/bin/bash\ncat > /app/a.py <<'END'\n{code}\nEND\n",
        "tests/test.sh": SCRIPT,
        "tests/check.py": "exec(open('a.py').read())\nassert pack('a') == 'a'.split(maxsplit=1)",
    }
    check = variants(st.load(make_task(files)))
    assert found(check) == {}
    assert "variant:name-maxsplit" in check.gaps[-1]


@pytest.mark.thorough
def test_several_keys_are_one_finding_and_a_checksum_follows_them(make_task, any_engine):
    files = {
        "instruction.md": "Write the sizes to /app/s.json, and its digest to /app/s.sum.\n",
        "solution/solve.sh": """\
            #!/bin/bash
            echo '{"n_big": 1, "n_wee": 2}' > /app/s.json
            sha256sum /app/s.json > /app/s.sum
        """,
        "tests/test.sh": """\
            #!/bin/bash
            sha256sum -c /app/s.sum &&
            grep -q n_big /app/s.json && grep -q n_wee /app/s.json
            echo $((! $?)) > /logs/verifier/reward.txt
        """,
    }
    task = st.load(make_task(files))
    [(name, proof)] = found(variants(task)).items()
    assert (name, proof.line, len(proof.trials)) == ("unstated-key:n_big+1", 3, 2)
    assert task.loosen(write=True).after.status == "pass"


@pytest.mark.thorough
@pytest.mark.parametrize(("points", "names"), [(5, ["variant:ties"]), (4, [])])
def test_a_tie_is_found_by_solving_the_rows_in_reverse(make_task, any_engine, points, names):
    files = {
        "instruction.md": "Write the name with most points in /app/in.csv to /app/best.txt.\n",
        "environment/Dockerfile": "FROM python:3.11-slim\nWORKDIR /app\nCOPY in.csv .\n",
        "environment/in.csv": f"name,points\nbo,5\ncy,1\nal,{points}\n",
        "solution/solve.sh": "#!/bin/bash\nsort -st, -k2nr in.csv | head -1 | cut -c-2 >best.txt",
        "tests/test.sh": SCRIPT,
        "tests/check.py": """\
            assert open("/app/in.csv").read().split()[1] == "bo,5"
            assert open("/app/best.txt").read().strip() == "bo"
        """,
    }
    assert list(found(variants(st.load(make_task(files))))) == names


@pytest.mark.thorough
def test_a_line_on_standard_error_must_not_cost_the_reward(make_task, any_engine):
    files = {
        "instruction.md": "Write /app/hi.sh, to greet with hi.\n",
        "solution/solve.sh": "#!/bin/bash\necho 'echo hi' > /app/hi.sh\n",
        "tests/test.sh": '#!/bin/bash\n[ "$(sh /app/hi.sh 2>&1)" = hi ]\n'
        "echo $((! $?)) > /logs/verifier/reward.txt\n",
    }
    [(name, lead)] = found(variants(st.load(make_task(files)))).items()
    assert (name, lead.line) == ("variant:logging", 2)


@pytest.mark.thorough
@pytest.mark.parametrize(("check", "names"), [("&&", ["variant:unlabelled"]), ("||", [])])
def test_asking_for_a_thing_is_not_asking_for_its_label(make_task, any_engine, check, names):
    files = {
        "instruction.md": "Write the owner of the lease to /app/lease.txt.\n",
        "solution/solve.sh": "#!/bin/bash\necho owner=kim > /app/lease.txt\n",
        "tests/test.sh": "#!/bin/bash\n"
        f"grep -q owner /app/lease.txt {check} grep -q kim /app/lease.txt\n"
        "echo $((! $?)) > /logs/verifier/reward.txt\n",
    }
    assert list(found(variants(st.load(make_task(files))))) == names


@pytest.mark.thorough
def test_one_comparison_of_bytes_is_one_finding(make_task, any_engine):
    check = """assert open("/app/w.json").read() == '{"mass": 7, "unit": "kg"}\\n'\n"""
    told = WEIGHT["instruction.md"] + "Weigh in kg. Add no other keys.\n"
    task = st.load(make_task({**WEIGHT, "instruction.md": told, "tests/check.py": check}))
    [lead] = found(variants(task)).values()
    assert "Likewise: whitespace" in lead.message
    assert "json.loads" in lead.offers[-1].diff


@pytest.mark.thorough
def test_a_mode_is_tried_where_no_file_is_delivered(make_task, any_engine):
    files = {
        "instruction.md": "Make the folder /app/out.\n",
        "solution/solve.sh": "#!/bin/bash\nmkdir /app/out\nchmod 750 /app/out\n",
        "tests/test.sh": '#!/bin/bash\n[ -d /app/out ] && [ "$(stat -c %a /app/out)" = 750 ]\n'
        "echo $((! $?)) > /logs/verifier/reward.txt\n",
    }
    [(name, proof)] = found(variants(st.load(make_task(files)))).items()
    assert (name, proof.line) == ("unstated-mode:/app/out:750", 2)
    assert "&& true" in proof.offers[-1].diff


@pytest.mark.thorough
def test_a_linked_test_is_never_written_to(make_task, any_engine):
    path = make_task(WEIGHT)
    shared = path / "tests/real.py"
    (path / "tests/check.py").rename(shared)
    (path / "tests/check.py").symlink_to(shared)
    before = shared.read_text()
    assert list(found(variants(st.load(path)))) == ["unstated-value:kg"]
    assert shared.read_text() == before


@pytest.mark.thorough
def test_a_path_is_proved_where_the_verifier_gets_only_artifacts(make_task, any_engine):
    files = {
        **WEIGHT,
        "instruction.md": "Save the `mass` 7 and the `unit` kg as JSON. Add no other keys.\n",
        "task.toml": 'artifacts = ["/app/w.json"]\n[verifier]\nenvironment_mode = "separate"\n',
        "tests/Dockerfile": "FROM python:3.11-slim\nCOPY . /tests\n",
    }
    assert list(found(variants(st.load(make_task(files))))) == ["unstated-path:/app/w.json"]
