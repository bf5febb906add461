import importlib.util
import os
import signal
import socket
import sqlite3
import stat
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src/seatrial/task/templates/verifier_helpers.py"


def load(folder):
    """Import a new copy, as a new run would, with its private folders moved under `folder`."""
    spec = importlib.util.spec_from_file_location("verifier_helpers", SOURCE)
    module = importlib.util.module_from_spec(spec)
    exec(compile(SOURCE.read_text(), SOURCE, "exec"), module.__dict__)  # Leaves no __pycache__.
    module.PRIVATE_FOLDERS = (folder / "tests", folder / "logs/verifier")
    return module


@pytest.fixture
def helpers(tmp_path):
    """The helpers as they act with only uid 0 mapped, which any user can exercise."""
    module = load(tmp_path)
    module.UID_MAP = tmp_path / "uid_map"
    module.UID_MAP.write_text("         0       1000          1\n")
    return module


@pytest.fixture
def open_folder():
    """A folder that other users can enter, unlike tmp_path."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture
def agent_module(tmp_path):
    def write(code):
        path = tmp_path / "work.py"
        path.write_text(code)
        return path

    return write


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "a shop?.db"
    execute(path, 'CREATE TABLE items (name); CREATE TABLE "odd ""name" (n);')
    execute(path, "INSERT INTO items VALUES ('nail'), ('rope');")
    return path


def execute(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)


def has_ended(pid):
    try:
        status = Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True
    return status.rpartition(") ")[2].startswith("Z")


def test_require_file_rejects_links_folders_and_nothing(helpers, tmp_path):
    (tmp_path / "real").touch()
    (tmp_path / "link").symlink_to("real")
    assert helpers.require_file(str(tmp_path / "real")) == tmp_path / "real"
    for name, message in [("link", "is a link"), ("absent", "missing"), (".", "not a regular")]:
        with pytest.raises(AssertionError, match=message):
            helpers.require_file(tmp_path / name)


def test_run_returns_the_status_and_both_streams(helpers):
    result = helpers.run(["sh", "-c", "cat; echo oops >&2; exit 3"], stdin="héllo")
    assert (result.returncode, result.stdout, result.stderr) == (3, "héllo", "oops\n")


def test_run_passes_on_only_the_given_variables(helpers, monkeypatch):
    monkeypatch.setenv("VERIFIER_SEED", "secret")
    lines = helpers.run(["env"], env={"MODE": "fast"}).stdout.splitlines()
    assert {line.partition("=")[0] for line in lines} == {"PATH", "HOME", "LANG", "MODE"}


def test_run_fails_on_a_timeout(helpers):
    with pytest.raises(AssertionError, match=r"sleep did not finish within 0\.05 s"):
        helpers.run(["sleep", "60"], timeout=0.05)


def test_run_fails_on_a_missing_program(helpers, tmp_path):
    with pytest.raises(AssertionError, match="could not start: No such file"):
        helpers.run([tmp_path / "absent"])


def test_run_kills_what_the_command_left_running(helpers):
    pid = int(helpers.run(["sh", "-c", "sleep 60 & echo $!"]).stdout)
    assert helpers.poll(lambda: has_ended(pid), "the leftover to end")


def test_background_kills_the_group_and_quotes_the_output_after_a_failure(
    helpers, tmp_path, capsys
):
    record = tmp_path / "pid"
    command = ["sh", "-c", f"echo PASSED; sleep 60 & echo $! > '{record}'; wait"]
    with pytest.raises(KeyError), helpers.background(command) as process:  # noqa: PT012
        pid = int(helpers.poll(record.read_text, "the child to start"))
        assert not has_ended(pid)
        raise KeyError
    assert process.returncode == -signal.SIGKILL
    assert helpers.poll(lambda: has_ended(pid), "the child to end")
    assert "| PASSED" in capsys.readouterr().out.splitlines()


def test_the_child_is_confined_as_far_as_this_user_allows(open_folder, capsys):
    helpers = load(open_folder)
    for folder in helpers.PRIVATE_FOLDERS:
        folder.mkdir(parents=True)
    for name in ("tests", "logs", "logs/verifier"):
        (open_folder / name).chmod(0o777)
    (open_folder / "tests/answer").write_text("42\n")
    script = f"""
        id -u; id -G; grep NoNewPrivs /proc/self/status; touch scratch && echo wrote home
        cd {open_folder}
        cat tests/answer
        touch logs/verifier/reward.txt && echo wrote reward
        mv logs/verifier logs/old && echo moved logs
    """
    if os.geteuid() != 0:
        with pytest.raises(RuntimeError, match="must be root"):
            helpers.run(["sh", "-c", script])
    elif helpers.UID_MAP.read_text().split()[2:] == ["1"]:
        assert helpers.run(["id", "-u"]).stdout == "0\n"
        assert "same user" in capsys.readouterr().out
    else:
        lines = helpers.run(["sh", "-c", script]).stdout.splitlines()
        assert lines == ["65534", "65534", "NoNewPrivs:\t1", "wrote home"]
        assert capsys.readouterr().out == ""


def test_root_closes_the_folders_and_drops_privileges(helpers, tmp_path, monkeypatch):
    helpers.UID_MAP.write_text("0 1000 1\n1 100000 65536\n")
    logs = tmp_path / "logs"
    (logs / "verifier").mkdir(parents=True)
    logs.chmod(0o777)
    asked = {}
    real_popen = subprocess.Popen

    def popen_as_this_user(command, *, user, group, extra_groups, **rest):
        asked.update(user=user, group=group, extra_groups=extra_groups)
        return real_popen(command, **rest)

    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(os, "chown", lambda *_: None)
    monkeypatch.setattr(subprocess, "Popen", popen_as_this_user)
    assert helpers.run(["true"]).returncode == 0
    assert asked == {"user": 65534, "group": 65534, "extra_groups": []}
    assert stat.S_IMODE((logs / "verifier").stat().st_mode) == 0o700
    assert stat.S_IMODE(logs.stat().st_mode) == 0o755


@pytest.mark.parametrize("uid_map", ["0 0 4294967295\n", "1000 1000 1\n", "0 9 1\n1 10 5\n", ""])
def test_any_other_mapping_never_runs_the_child_as_the_verifier(helpers, monkeypatch, uid_map):
    helpers.UID_MAP.write_text(uid_map)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(RuntimeError, match="must be root"):
        helpers.run(["true"])


def test_running_as_the_same_user_is_announced_once(helpers, capsys):
    assert int(helpers.run(["id", "-u"]).stdout) == os.geteuid()
    helpers.run(["true"])
    (line,) = capsys.readouterr().out.splitlines()
    assert "same user" in line


def test_call_returns_the_value_whatever_the_module_prints(helpers, agent_module):
    path = agent_module("print('hi')\ndef pair(a, b):\n    print(a)\n    return {'both': (a, b)}")
    assert helpers.call(path, "pair", 1, "two") == {"both": [1, "two"]}


def test_call_each_reports_an_exception_and_carries_on(helpers, agent_module):
    path = agent_module("from json import loads")
    first, second, third = helpers.call_each(path, "loads", [["1"], ["{"], ["null"]])
    assert (first, second, third) == (1, helpers.Raised("ValueError"), None)
    assert "Expecting" in second.message


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("raise SystemExit(0)", "exit status 0"),
        ("def f(:", "SyntaxError"),
        ("", "no attribute 'f'"),
        ("class Any:\n    def __eq__(self, other): return True\nf = Any", "not JSON serializable"),
        ("import os\nos.write(3, b'[]\\n')\nos._exit(0)", "did not answer"),
    ],
)
def test_call_fails_without_a_real_reply(helpers, agent_module, code, message):
    with pytest.raises(AssertionError, match=message):
        helpers.call(agent_module(code), "f")


def test_poll_returns_the_first_true_value(helpers):
    values = iter([None, 0, "ready", "late"])
    assert helpers.poll(lambda: next(values), "a value", interval=0) == "ready"


def test_poll_names_what_it_waited_for_and_the_last_error(helpers, tmp_path):
    with pytest.raises(AssertionError, match=r"for the file.*FileNotFoundError"):
        helpers.poll((tmp_path / "absent").read_text, "the file", timeout=0.05)


def test_poll_lets_other_errors_through(helpers):
    with pytest.raises(ZeroDivisionError):
        helpers.poll(lambda: 1 / 0, "nothing")


def test_free_port_can_be_bound(helpers):
    port = helpers.free_port()
    with socket.create_server(("127.0.0.1", port)) as server:
        assert server.getsockname()[1] == port


def test_query_reads_and_cannot_write(helpers, database):
    assert helpers.query(database, "SELECT name FROM items WHERE name > ?", "o") == [("rope",)]
    with pytest.raises(AssertionError, match="readonly"):
        helpers.query(database, "DELETE FROM items")


def test_query_fails_on_a_damaged_file(helpers, database):
    database.write_text("this is no database at all")
    with pytest.raises(AssertionError, match="not a database"):
        helpers.query(database, "SELECT * FROM items")


def test_row_order_counts_only_on_request(helpers):
    helpers.assert_same_rows([[1, None], [2, "b"]], [(2, "b"), (1, None)])
    helpers.assert_same_rows([[1], [2]], [(1,), (2,)], ordered=True)
    with pytest.raises(AssertionError, match="wrong order"):
        helpers.assert_same_rows([[1], [2]], [[2], [1]], ordered=True)


@pytest.mark.parametrize(
    ("rows", "message"),
    [([[1], [1], [2]], r"1 unexpected \[\(1,\)\]"), ([[1]], r"1 missing \[\(2,\)\]")],
)
def test_repeated_and_missing_rows_are_named(helpers, rows, message):
    with pytest.raises(AssertionError, match=message):
        helpers.assert_same_rows(rows, [[1], [2]])


def test_database_state_sees_rows_and_schema_but_not_storage(helpers, database):
    before = helpers.database_state(database)
    execute(database, "DELETE FROM items; INSERT INTO items VALUES ('rope'), ('nail'); ANALYZE;")
    assert helpers.database_state(database) == before
    execute(database, "INSERT INTO items VALUES ('nail'); CREATE INDEX i ON items (name);")
    with pytest.raises(AssertionError, match=r"^items was changed; sqlite_master was changed$"):
        helpers.assert_unchanged(before, helpers.database_state(database))


def test_folder_changes_are_named_unless_allowed(helpers, tmp_path):
    folder = tmp_path / "app"
    (folder / "sub").mkdir(parents=True)
    for name in ("kept", "gone", "linked", "sub/edited"):
        (folder / name).write_text("old")
    before = helpers.folder_state(folder)
    (folder / "gone").unlink()
    (folder / "linked").unlink()
    (folder / "linked").symlink_to("kept")
    for name in ("new", "run.tmp", "sub/edited"):
        (folder / name).write_text("new")
    with pytest.raises(AssertionError) as failure:
        helpers.assert_unchanged(before, helpers.folder_state(folder), allow=["*.tmp"])
    assert str(failure.value) == (
        "gone was removed; linked was changed; new was added; sub/edited was changed"
    )


def test_inputs_differ_by_run_and_label_and_the_printed_seed_replays_them(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.delenv("VERIFIER_SEED", raising=False)
    first_run = load(tmp_path)
    drawn = first_run.fresh_random("a").random()
    seed = capsys.readouterr().out.strip().rpartition("VERIFIER_SEED=")[2]
    assert first_run.fresh_random("b").random() != drawn
    assert load(tmp_path).fresh_random("a").random() != drawn
    monkeypatch.setenv("VERIFIER_SEED", seed)
    assert load(tmp_path).fresh_random("a").random() == drawn
