"""Heredocs, variables, sizes, delays, settings and grids."""

import csv
import io
import json
import os
import subprocess
from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest
import tomlkit
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from seatrial._util.cancel import Cancel
from seatrial._util.errors import SeatrialError
from seatrial.batch.grid import parse_assignments, read_grid
from seatrial.engines.build.plain_steps import run_argv
from seatrial.engines.docker.cli import find_plugin
from seatrial.engines.docker.compose.model import literal, read_model
from seatrial.engines.protocol import ImageSource, ProjectSource, SandboxOptions
from seatrial.lint.facts.shell.parser import parse_script
from seatrial.lint.facts.shell.syntax import commands_in
from seatrial.models.client import _seconds_until
from seatrial.settings import _PARSERS, load_settings
from seatrial.task import dockerfile
from seatrial.task.compose import demands_of
from seatrial.task.config_file import parse_config
from seatrial.task.problems import InvalidTaskError

from .inputs import ENCODINGS, TEXT, TOML_SCALARS, jumbles, nested

pytestmark = pytest.mark.slow

BODIES = st.lists(
    jumbles("RUN a", " END", "END ", "<<B", "$a", "`").map(lambda text: text.replace("\n", "")),
    max_size=3,
).map(lambda lines: "".join(f"{line}\n" for line in lines))
WORDS = st.recursive(
    st.sampled_from(["x", "/", "$a", "${b}", "$c", "'$a'", '"$a y"', "\\$"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            ["{}{}", "${{a:-{}}}", "${{b:-{}}}", "${{b-{}}}", "${{a:+{}}}", "${{c+{}}}"]
        ),
        inner,
        inner,
    ),
    max_leaves=4,
)
# How a variable is used, and whether Compose can then do without it.
USES = {"${}": False, "${{{}}}": False, "${{{}:?no}}": False, "${{{}:-x}}": True, "${{{}+x}}": True}
DEFAULTS = {"name": "", "tries": 1, "rate": 0.5, "strict": False}
VALUES = {
    "name": st.sampled_from(["007", "no", "1e3", "2024-01-02"]) | st.builds("a{}a".format, TEXT),
    "tries": st.integers(),
    "rate": st.floats(allow_nan=False, allow_infinity=False),
    "strict": st.booleans(),
}


def shell(*argv, **env):
    return subprocess.run(argv, env={"PATH": os.defpath, **env}, capture_output=True, check=True)


@given(BODIES, BODIES, st.sampled_from(["<<'END'", '<<-"END"']))
def test_a_dockerfiles_heredocs_hold_what_the_shell_reads_from_them(first, second, opening):
    text = f"RUN cat {opening}; cat <<'TWO'\n{first}END\n{second}TWO\n"
    run, after = dockerfile.parse_dockerfile(f"{text}USER a\n")
    assert (after.keyword, after.line) == ("USER", text.count("\n") + 1)
    printed = shell(*run_argv(run, ["bash", "-c"])).stdout.decode()
    assert "".join(heredoc.text({"a": "filled"}) for heredoc in run.heredocs) == printed


@example("a\nENDPOINT = 1\n")
@example("\\documentclass{a}\n")
@given(BODIES.filter(str.strip))
def test_a_scripts_heredoc_is_text_and_not_commands(body):
    cat, after = commands_in(parse_script(f"cat > /a <<'END'\n{body}END\nls\n", "/").body)
    assert (after.words, after.line) == (["ls"], body.count("\n") + 3)
    assert cat.heredoc.text.split() == body.split()


@given(WORDS)
def test_a_dockerfiles_variables_expand_as_in_the_shell(word):
    variables = {"a": "1", "b": ""}
    printed = shell("sh", "-c", f'v={word}; printf %s "$v"', **variables).stdout.decode()
    assert dockerfile.expand(word, variables) == printed


@example([("${}", "A", "-")])
@given(
    st.lists(
        st.tuples(
            st.sampled_from(list(USES)),
            st.sampled_from(["A", "b_1"]),
            st.sampled_from([" ", "é", "-", "$$", "$$C ", "$${C}"]),
        ),
        max_size=4,
    )
)
def test_the_variables_that_a_compose_file_reads_are_found(folder_of, uses):
    text = "".join(use.format(name) + after for use, name, after in uses)
    files = {"docker-compose.yaml": yaml.safe_dump({"services": {"main": {"command": text}}})}
    with folder_of(files) as folder:
        assert demands_of(folder, folder).variables == {
            name: all(USES[use] for use, other, _ in uses if other == name) for _, name, _ in uses
        }


@pytest.mark.docker
@settings(max_examples=4)
@given(st.lists(jumbles("\r", "\\n", "${A}", "$$", " #"), min_size=20, max_size=20))
def test_any_value_reaches_a_compose_file_unchanged(folder_of, values):
    variables = {f"V{number}": value for number, value in enumerate(values)}
    main = {"environment": {name: f"${{{name}}}" for name in variables}}
    with folder_of({"docker-compose.yaml": yaml.safe_dump({"services": {"main": main}})}) as folder:
        source = ProjectSource(ImageSource(folder), folder, SandboxOptions(), variables)
        found = read_model(find_plugin("compose"), source, Cancel())["services"]["main"]
    assert {name: literal(value) for name, value in found["environment"].items()} == variables


@example("9" * 400, "G")
@given(
    st.integers(0, 9999).map(lambda n: str(n / 4)) | st.text("019.,- ", max_size=4),
    st.sampled_from(["K", "m", "G", " g ", "GB", ""]),
)
def test_a_size_has_its_value_or_is_named(number, unit):
    scale = {"K": Fraction(1, 1024), "M": 1, "G": 1024}.get(unit.strip().upper())
    try:
        config = parse_config(Path("task"), f'environment.memory = "{number}{unit}"')
    except InvalidTaskError as error:
        is_sound = "memory" in str(error) and not (scale and number.endswith((".25", ".75")))
    else:
        is_sound = config.environment.memory_mb == int(Fraction(number.strip()) * scale)
    assert is_sound


@example("inf")
@example("Mon, 1 Jan 99999999999999999999 00:00:00 GMT")
@given(jumbles("Mon, ", "1 Jan ", "2030 ", "00:00:00 ", "GMT", "+9999", "nan", "e999"))
def test_any_retry_after_header_is_a_delay_or_is_ignored(header):
    seconds = _seconds_until(header)
    assert seconds is None or seconds >= 0


@example("at_once", "9" * 5000)
@given(st.sampled_from(sorted(_PARSERS)), nested(TOML_SCALARS))
def test_any_setting_loads_or_is_named(folder_of, name, value):
    with (
        folder_of({"a.toml": tomlkit.dumps({name: value})}) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("SEATRIAL_SETTINGS", str(folder / "a.toml"))
        try:
            is_sound = name in load_settings().chosen
        except SeatrialError as error:
            is_sound = f"a.toml: {name} is" in str(error)
    assert is_sound


@given(st.lists(st.fixed_dictionaries(VALUES), min_size=1, max_size=3), ENCODINGS, st.data())
def test_a_grid_is_the_same_as_csv_yaml_and_flags(folder_of, rows, encoding, data):
    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, list(DEFAULTS), delimiter=data.draw(st.sampled_from(",;\t")))
    writer.writeheader()
    writer.writerows(rows)
    texts = {"a.csv": sheet.getvalue(), "a.yaml": yaml.safe_dump(rows)}
    texts["a.json"] = json.dumps(rows)
    with folder_of({name: text.encode(encoding) for name, text in texts.items()}) as folder:
        assert [read_grid(folder / name, DEFAULTS) for name in texts] == [rows] * 3
    assert parse_assignments([f"{k}={v}" for k, v in rows[0].items()], DEFAULTS) == rows[0]


@given(st.fixed_dictionaries({k: st.lists(v, min_size=1, max_size=2) for k, v in VALUES.items()}))
def test_lists_of_values_give_every_combination(folder_of, axes):
    with folder_of({"a.yaml": yaml.safe_dump(axes, sort_keys=False)}) as folder:
        found = read_grid(folder / "a.yaml", DEFAULTS)
    assert [tuple(row.values()) for row in found] == list(product(*axes.values()))


@example("yaml", "- " * 3000)
@example("yaml", "rate: " + "9" * 300 + "e9")
@example("yaml", "other: 1e999")
@example("yaml", "other: !!int [1]")
@example("csv", "other\n" + "[" * 5000)
@given(
    st.sampled_from(["yaml", "csv"]),
    jumbles("name", "tries", "rate", "other", ": ", "- ", "&a ", "*a", "!!set ", "<<: ", "%", "e9"),
)
def test_any_grid_gives_parameters_or_is_named(folder_of, suffix, text):
    with folder_of({f"a.{suffix}": text}) as folder:
        try:
            is_sound = json.dumps(
                read_grid(folder / f"a.{suffix}", {**DEFAULTS, "other": None}), allow_nan=False
            )
        except SeatrialError as error:
            is_sound = f"a.{suffix}" in str(error)
    assert is_sound
