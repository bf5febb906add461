"""What a repository's ``[require]`` demands of each task below it."""

import json

import pytest

import seatrial as st
from seatrial._util.errors import SeatrialError
from seatrial.lab.underlines import underlines
from seatrial.lint.run import lint_task
from seatrial.task.scaffold import list_templates
from seatrial.workbench import TaskSession

CASE = '[[case]]\nname = "a"\nexpect = "fail"\nreason = "It is wrong."\n'
STEPS = '[[steps]]\nname = "a"\n[steps.agent]\ntimeout_sec = 99\n'
# Each: the demand, the subject of its finding, and the files that break and that meet it.
DEMANDS = {
    "a field": (
        "metadata = { author = true }",
        "metadata.author",
        {"task.toml": '[metadata]\nauthor = " "\n'},
        {"task.toml": '[metadata]\nauthor = "Ada"\n'},
    ),
    "a value": (
        'metadata = { tags = ["a", "b"] }',
        "metadata.tags",
        {"task.toml": '[metadata]\ntags = ["a", "c"]\n'},
        {"task.toml": '[metadata]\ntags = ["b"]\n'},
    ),
    "no limit": (
        "limits = { cpus = 2 }",
        "environment.cpus",
        {},
        {"task.toml": "[environment]\ncpus = 2\n"},
    ),
    "an older spelling": (
        "limits = { memory_mb = 2048 }",
        "environment.memory_mb",
        {"task.toml": '[environment]\nmemory = "4G"\n'},
        {"task.toml": '[environment]\nmemory = "2G"\n'},
    ),
    "the verifier's own container": (
        "limits = { gpus = 0 }",
        "verifier.environment.gpus",
        {"task.toml": "[verifier.environment]\ngpus = 1\n"},
        {},
    ),
    "a step": (
        "limits = { agent_timeout_sec = 60 }",
        "steps[0].agent.timeout_sec",
        {"task.toml": f"[agent]\ntimeout_sec = 9\n{STEPS}"},
        {"task.toml": STEPS.replace("99", "60")},
    ),
    "a GPU": (
        'gpu_types = ["T4"]',
        "environment.gpu_types",
        {"task.toml": '[environment]\ngpu_types = ["H9"]\n'},
        {},
    ),
    "an image": (
        'images = ["python:3.*-slim"]',
        "image:node:22",
        {"environment/Dockerfile": "ARG V=22\nFROM node:$V AS a\nFROM python:3.11-slim\n"},
        {"environment/Dockerfile": "FROM docker.io/library/python:3.11-slim AS a\nFROM a\n"},
    ),
    "a sidecar's image": (
        'images = ["python:*"]',
        "image:redis:7",
        {"environment/docker-compose.yaml": "services:\n  cache:\n    image: redis:7\n"},
        {},
    ),
    "a phase's network": (
        'network = ["no-network"]',
        "agent.network_mode",
        {"task.toml": '[environment]\nallow_internet = false\n[agent]\nnetwork_mode = "public"\n'},
        {"task.toml": "[environment]\nallow_internet = false\n"},
    ),
    "a separate verifier": ("separate_verifier = true", "separate-verifier", {"task.toml": ""}, {}),
    "a file": ('files = ["README.md"]', "file:README.md", {"README.md": ""}, {"README.md": "Hi"}),
    "cases": (
        "cases = { must_fail = 1 }",
        "cases-fail",
        {"seatrial.toml": CASE},
        {"seatrial.toml": CASE, "cases/a.sh": "true"},
    ),
    "text": (
        "[[require.text]]\nfiles = ['*.sh']\nlacks = '\\bnproc\\b'\nreason = 'It is the host.'",
        "text-1",
        {"solution/solve.sh": "make -j$(nproc)\n"},
        {},
    ),
}


@pytest.fixture
def requiring(tmp_path):
    return lambda text: (tmp_path / "seatrial.toml").write_text(f"[require]\n{text}\n")


def errors(path):
    return [one.id for one in lint_task(path).findings if one.severity == "error"]


def unmet(path):
    return [name.partition(":")[2] for name in errors(path) if name.startswith("benchmark-rule")]


@pytest.mark.parametrize(("demand", "subject", "bad", "good"), DEMANDS.values(), ids=DEMANDS)
def test_a_demand_is_an_error_until_it_is_met(sound_task, requiring, demand, subject, bad, good):
    requiring(demand)
    assert unmet(sound_task(bad, name="bad")) == [subject]
    assert unmet(sound_task(good, name="good")) == []


def test_a_name_must_match_whole(sound_task, requiring):
    requiring("name = '[a-z]+(-[a-z]+)?'")
    assert [unmet(sound_task(name=name)) for name in ("a-b", "a-b-c")] == [[], ["name"]]


SLEEPS = (
    "import time\n\ndef test_it():\n    time.sleep(5){}\n    assert open('/app/summary.json')\n"
)
BOTH = '["fixed-sleep", "benchmark-rule"]'
ACCEPTS = "".join(f'[[accept]]\nfinding = "{one}"\nreason = "Mine."\n' for one in json.loads(BOTH))
ESCAPES = {
    "ignore": {"seatrial.toml": f"[lint]\nignore = {BOTH}\n"},
    "select": {"seatrial.toml": '[lint]\nselect = ["root-agent"]\n'},
    "accept": {"seatrial.toml": ACCEPTS},
    "a looser table": {"seatrial.toml": "[require]\nrules = []\nfiles = []\n"},
    "harbor's ignore": {"task.toml": f"[metadata.harbor.lint]\nignore = {BOTH}\n"},
    "a comment": {"tests/test_outputs.py": SLEEPS.format("  # seatrial: ignore[fixed-sleep] No.")},
    "its own repository": {".git/HEAD": ""},
    "both": {".git/HEAD": "", "seatrial.toml": f"[lint]\nignore = {BOTH}\n{ACCEPTS}"},
}


@pytest.mark.parametrize("files", ESCAPES.values(), ids=ESCAPES)
def test_a_task_cannot_loosen_them(sound_task, requiring, files):
    requiring('files = ["README.md"]\nrules = ["fixed-sleep"]')
    path = sound_task({"tests/test_outputs.py": SLEEPS.format(""), **files})
    checked = st.load(path).check(only=["lint"])["lint"]
    rules = [item.id.partition(":")[0] for item in checked.evidence if item.status == "fail"]
    assert sorted(rules) == ["benchmark-rule", "fixed-sleep"]


def test_the_editor_follows_the_rules_as_they_change(sound_task, requiring):
    session = TaskSession(sound_task({"seatrial.toml": ACCEPTS}), lambda _: None)
    assert underlines(session.known(), "instruction.md") == []
    requiring('canary = "our-canary"')
    [mark] = underlines(session.known(), "instruction.md")
    session.close(wait=True)
    assert (mark["source"], mark["severity"], bool(mark["fix"])) == (
        "benchmark-rule",
        "error",
        True,
    )


def test_a_new_task_says_that_the_rules_cannot_be_read(requiring, tmp_path, capsys):
    requiring("limits = { cpu = 1 }")
    st.new(tmp_path / "new")
    assert "Did you mean cpus?" in capsys.readouterr().out


def test_only_the_benchmark_can_make_an_exception(sound_task, requiring, tmp_path, cli):
    requiring('files = ["README.md"]')
    path, finding = sound_task(), "benchmark-rule:file:README.md"
    with pytest.raises(SeatrialError, match="a task cannot accept it"):
        st.load(path).accept(finding, reason="It needs none.")
    assert cli("accept", path, finding, "--below", tmp_path, "--reason", "Old.").returncode == 0
    assert errors(path) == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('rules = ["fixed-sleeps"]', "fixed-sleep"),
        ("limits = { cpu = 1 }", "Did you mean cpus?"),
        ('images = "python"', "images is not a list"),
        ('metadata = { a = "b" }', "as true, or as a list"),
        ("name = '('", "not a regular expression"),
    ],
)
def test_a_mistake_in_the_rules_is_named(sound_task, requiring, text, said):
    requiring(text)
    [finding] = lint_task(sound_task()).findings
    assert (finding.rule, finding.file) == ("invalid-seatrial-toml", "../seatrial.toml")
    assert said in finding.message


@pytest.mark.parametrize("template", [template.name for template in list_templates()])
def test_a_new_task_meets_what_edits_can_and_names_the_rest(requiring, tmp_path, capsys, template):
    requiring(
        'canary = "our-canary 1f2e"\nnetwork = ["no-network"]\nlimits = { memory_mb = 256 }\n'
        'metadata = { suite = ["core"], author = true }'
    )
    task = st.new(tmp_path / "new", template=template)
    assert errors(task.path) == ["benchmark-rule:metadata.author"]
    assert "requires author" in capsys.readouterr().out
    script = next(task.path.rglob("solve.sh")).read_text()
    assert script.startswith("#!/bin/bash\n# our-canary 1f2e\n")
