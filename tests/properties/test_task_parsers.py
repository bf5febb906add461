"""The readers of a task's own files."""

import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest
import tomlkit
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from seatrial._util.errors import SeatrialError
from seatrial._util.files import UnreadableError, read_text
from seatrial._util.tree import walk
from seatrial.lint.facts.instruction import InstructionFacts
from seatrial.lint.facts.shell.parser import parse_script
from seatrial.lint.facts.shell.syntax import commands_in
from seatrial.lint.facts.sources import Source
from seatrial.lint.run import lint_task
from seatrial.task import dockerfile
from seatrial.task.config_file import line_of, parse_config
from seatrial.task.ignore import dockerignore, harborignore
from seatrial.task.ignored_keys import ignored_keys
from seatrial.task.problems import InvalidTaskError
from seatrial.task.seatrial_toml.file import read_expectations

from .inputs import ENCODINGS, NAMES, TEXT, TOML_SCALARS, damaged, jumbles, nested

pytestmark = pytest.mark.slow

DOCKERFILES = jumbles(
    *("FROM ", "RUN ", "COPY ", "ARG ", "ENV ", "USER ", "WORKDIR ", " AS ", "--from=", "\\\n"),
    *("<<A\n", "<<-'A'", "\nA\n", "${a:-", "${a+", "# escape=`\n", "`\n", "pip install "),
)
SCRIPTS = jumbles(
    *("if ", "; then ", "; else ", "; fi", "for a in ", "; do ", "; done", "case $a in ", "esac"),
    *("f() { ", "; }", "$(", ")", " && ", " || ", "! ", "<<A\n", "\nA\n", "trap ", " EXIT", "cd "),
    *("a=", "[ -f ", " ]", "grep ", "pytest ", "python -c ", "echo 1 >/logs/verifier/reward.txt"),
)
MARKDOWN = jumbles("\n\n", "# ", "- ", "```\n", "|a|b|\n|-|-|\n", "**", "`", "/app/a.csv", ". A")
PYTHON = st.recursive(
    st.sampled_from(["0", "-1.5", "''", "'/app/a'", "b'a'", "None", "x", "[]", "{}", "()"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            """
            open({},{}) json.load(open({}))[{}] Path({})/{} ({}).split({}) ({})[{}:] {}%{} {}*{}
            ({}=={}) ({}<{}) range({},{}) round({},{}) int({},{}) [{},*{}] {{{}:{}}} ({}).get({})
            ({}).format({}) ({}).join({}) os.path.join({},{}) re.search({},{}) zip({},{}) {}//{}
            subprocess.run({},cwd={}) pytest.approx({},abs={}) sorted({},key={}) dict({},**{})
            """.split()
        ),
        inner,
        inner,
    ),
    max_leaves=5,
)
CONFIG = {
    "version": "1.0",
    "task": {"name": "org/name", "authors": [{"name": "a"}]},
    "metadata": {"verifier": {"timeout_sec": 1}, "harbor": {"lint": {"ignore": []}}},
    "artifacts": ["/a", {"source": "/b", "destination": "c", "exclude": ["*"]}],
    "agent": {"timeout_sec": 1, "user": "a", "network_mode": "allowlist", "allowed_hosts": ["a"]},
    "verifier": {"env": {"A": "b"}, "collect": [{"command": "a"}], "environment": {"cpus": 1}},
    "environment": {"memory": "2G", "storage_mb": 1, "allow_internet": True, "os": "linux"},
    "steps": [{"name": "a", "min_reward": {"a": 1}, "healthcheck": {"command": "a"}}],
}
EXPECTATIONS = {
    "version": 1,
    "lint": {"select": ["leak"]},
    "rubric": {"criterion": [{"id": "a", "text": "Says so.", "points": 1}]},
}
COMPOSE = {
    "services": {"main": {"image": "a", "volumes": ["./a:/a:ro", {"source": "v"}], "cap_add": []}},
    "volumes": {"v": {"driver_opts": {"o": "bind", "device": "/"}}},
}
PATHS = ["a/a", "a/b/a.py", "a/b/b", "a.py", "b/a/b.py", "b/b"]
PATTERNS = st.builds(
    lambda root, parts, end: root + "/".join(parts) + end,
    st.sampled_from(["", "/"]),
    st.lists(st.sampled_from(["a", "b", "*", "*.py", "?"]), min_size=1, max_size=2),
    st.sampled_from(["", "/"]),
)


def lines_in(text):
    return range(1, text.count("\n") + 2)


def files_kept(folder, skip):
    return {name for name, _, kind, _ in walk(folder, skip) if kind == "file"} & set(PATHS)


@given(TEXT, ENCODINGS, st.sampled_from(["\n", "\r\n", "\r"]))
def test_text_is_the_same_however_it_was_saved(folder_of, text, encoding, ending):
    with folder_of({"file": text.replace("\n", ending).encode(encoding)}) as folder:
        assert read_text(folder / "file") == text


@given(st.lists(TEXT, max_size=4))
def test_quoted_words_of_a_dockerfile_come_back(words):
    assert dockerfile.words(shlex.join(words), {"a": "filled"}) == words


@given(st.lists(st.lists(NAMES, min_size=1), max_size=4), st.sampled_from(["", "\n", "  # a\n"]))
def test_a_dockerfile_may_be_wrapped_anywhere(commands, filler):
    written = [f" \\\n{filler}".join(["run", *words]) + f"\n{filler}" for words in commands]
    starts = [lines_in("".join(written[:number]))[-1] for number in range(len(written))]
    found = dockerfile.parse_dockerfile("".join(written))
    assert [(one.keyword, one.text.split(), one.line) for one in found] == [
        ("RUN", words, line) for words, line in zip(commands, starts, strict=True)
    ]


@given(DOCKERFILES)
def test_any_dockerfile_is_read_in_order(text):
    instructions = dockerfile.parse_dockerfile(text)
    lines = [instruction.line for instruction in instructions]
    assert lines == sorted(set(lines) & set(lines_in(text)))
    assert set(dockerfile.base_images(instructions).values()) <= set(lines)


@given(st.lists(TEXT, max_size=4))
def test_quoted_words_of_a_script_come_back(words):
    script = parse_script(shlex.join(["echo", *words]) + "\n", "/")
    assert [command.words for command in commands_in(script.body)] == [["echo", *words]]


@given(SCRIPTS)
def test_any_script_is_read_with_its_own_lines(text):
    script = parse_script(text, "/app")
    lines = {script.error_line or 1, *(command.line for command in commands_in(script.body))}
    assert lines <= set(lines_in(text))


@given(MARKDOWN)
def test_each_path_in_an_instruction_is_on_the_line_given(text):
    source = Source("instruction.md", text)
    for mention in InstructionFacts([source]).mentions:
        assert mention.path.replace("\\", "") in source.line(mention.place.line).replace("\\", "")


@example("", "if \x0cif ", "", "0", COMPOSE)
@given(DOCKERFILES, SCRIPTS, MARKDOWN, PYTHON, damaged(COMPOSE))
def test_no_rule_fails_on_any_task(folder_of, image, script, told, expression, compose):
    imports = "import json, os, pytest, re, subprocess\nfrom pathlib import Path\n"
    files = {
        "task.toml": "",
        "instruction.md": told,
        "environment/Dockerfile": f"FROM python:3.11-slim\n{image}",
        "environment/docker-compose.yaml": yaml.safe_dump(compose),
        "solution/solve.sh": script,
        "tests/test.sh": f"pytest /tests\n{script}",
        "tests/test_a.py": f"{imports}def test_a(x):\n    assert {expression}\n",
    }
    with folder_of(files) as folder:
        findings = lint_task(folder).findings
    assert [one.message for one in findings if "failed on this task" in one.message] == []
    assert all(one.line in lines_in(files[one.file]) for one in findings if one.line)


@example("a = " + "9" * 5000)
@given(damaged(CONFIG, nested(TOML_SCALARS)).map(tomlkit.dumps))
def test_any_task_toml_loads_or_has_its_mistake_placed(text):
    try:
        loaded = parse_config(Path("task"), text)
    except InvalidTaskError as error:
        lines = [problem.line for problem in error.problems]
    else:
        lines = [line_of(text, key.path) for key in ignored_keys(loaded)]
    assert set(lines) <= {None, *lines_in(text)}


@given(st.dictionaries(NAMES, st.dictionaries(NAMES, NAMES, min_size=1), min_size=1), st.data())
def test_a_key_is_found_on_its_line_and_not_inside_a_long_string(tables, data):
    table = data.draw(st.sampled_from(list(tables)))
    key = data.draw(st.sampled_from(list(tables[table])))
    quotes = data.draw(st.sampled_from(['"""', "'''"]))
    tables[table][key] = "wanted"
    text = f"about = {quotes}\n[{table}]\n{key} = 1\n{quotes}\n{tomlkit.dumps(tables)}"
    assert tomllib.loads(text.split("\n")[line_of(text, [table, key]) - 1]) == {key: "wanted"}


@given(st.lists(st.integers(1, 3), min_size=1, max_size=3))
def test_lists_of_tables_are_counted_within_their_own_table(counts):
    text = "".join("[[a]]\n" + "[[a.b]]\n" * count for count in counts)
    assert line_of(text, ["a", len(counts) - 1, "b", counts[-1] - 1]) == text.count("\n")


@example("a = " + "[" * 5000)
@example("a = " + "9" * 5000)
@given(damaged(EXPECTATIONS, nested(TOML_SCALARS)).map(tomlkit.dumps))
def test_any_seatrial_toml_loads_or_is_named(folder_of, text):
    with folder_of({"seatrial.toml": text}) as folder:
        try:
            is_sound = read_expectations(folder / "seatrial.toml").rubric.criterion[0].text.strip()
        except SeatrialError as error:
            is_sound = "seatrial.toml" in str(error)
    assert is_sound


# Harbor's library, which is ours too, departs from git where an exception names a folder.
@given(*[st.lists(PATTERNS | st.sampled_from(["!*.py", "!/a.py"]), max_size=3)] * 2)
def test_harborignore_leaves_out_what_git_would(folder_of, top, inner):
    rules = {".harborignore": "\n".join(top), "a/.harborignore": "\n".join(inner)}
    repository = {".git/HEAD": "ref: refs/heads/main", ".git/objects/x": "", ".git/refs/x": ""}
    with folder_of({**dict.fromkeys(PATHS, ""), **rules, **repository}) as folder:
        command = ["git", "ls-files", "--others", "--exclude-per-directory=.harborignore"]
        listed = subprocess.check_output(command, cwd=folder, text=True).split()
        assert files_kept(folder, harborignore(folder)) == set(listed) & set(PATHS)


@given(st.lists(PATTERNS | PATTERNS.map("!{}".format), max_size=3))
def test_dockerignore_leaves_out_what_its_last_matching_line_says(folder_of, patterns):
    def is_kept(path):
        names = [Path("/", name) for name in (path, *Path(path).parents[:-1])]
        matching = [p for p in patterns if any(n.match("/" + p.strip("!/")) for n in names)]
        return not matching or matching[-1].startswith("!")

    with folder_of({**dict.fromkeys(PATHS, ""), ".dockerignore": "\n".join(patterns)}) as folder:
        assert files_kept(folder, dockerignore(folder)) == set(filter(is_kept, PATHS))


@given(
    jumbles("!", "**", "[a-", "[!", "[z-a]", "../"), st.sampled_from([harborignore, dockerignore])
)
def test_any_ignore_file_works_or_has_its_line_named(folder_of, text, read):
    with folder_of({"a.py": "", f".{read.__name__}": f"{text}\n!a.py"}) as folder:
        try:
            is_sound = files_kept(folder, read(folder)) == {"a.py"}
        except UnreadableError as error:
            is_sound = error.line in lines_in(text)
    assert is_sound
