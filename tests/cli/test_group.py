"""A command is a file in ``cli/commands``, and needs no other edit."""

import subprocess
import sys

from typer.main import get_command
from typer.testing import CliRunner

from seatrial.cli import app, commands

SAY_HELLO = '''
def say_hello(name: str = "world") -> None:
    """Greet someone."""
    print(f"Hello, {name}.")
'''
PRINT_MODULES = """
import sys
from seatrial.cli import app
app(sys.argv[1:], standalone_mode=False)
print(*sys.modules)
"""


def imported_by(*words):
    command = [sys.executable, "-c", PRINT_MODULES, *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


def test_a_new_file_is_a_new_command(tmp_path, monkeypatch):
    (tmp_path / "say_hello.py").write_text(SAY_HELLO)
    monkeypatch.setattr(commands, "__path__", [*commands.__path__, str(tmp_path)])
    assert CliRunner().invoke(app, ["say-hello", "--name", "you"]).stdout == "Hello, you.\n"
    others = CliRunner().invoke(app, ["--help"]).stdout.partition("Other commands:")[2]
    assert "say-hello Greet someone." in " ".join(others.split())


def test_help_lists_every_command_once():
    rows = CliRunner().invoke(app, ["--help"]).stdout.splitlines()
    for name in get_command(app).commands:
        assert sum(row.startswith(f"  {name}  ") for row in rows) == 1, name


def test_a_mistyped_command_is_refused():
    done = CliRunner().invoke(app, ["save_case"])
    assert (done.exit_code, "Did you mean 'save-case'" in done.output) == (2, True)


def test_only_the_command_that_runs_is_loaded():
    loaded = {name for name in imported_by("explain") if name.startswith("seatrial.cli.commands.")}
    assert loaded == {"seatrial.cli.commands.explain"}


def test_help_imports_no_command_s_work():
    ours = {name.split(".")[1] for name in imported_by("--help") if name.startswith("seatrial.")}
    assert ours == {"cli", "_util"}, "Import a command's work inside its function."


def test_lint_waits_for_no_heavy_library(make_task):
    heavy = {"docker", "jinja2", "pandas", "panel", "rich", "scipy"}
    assert imported_by("lint", make_task()) & heavy == set()
