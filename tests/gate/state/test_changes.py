"""Which changes are planned for a solution's script."""

import pytest

from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import FileChange, Survey
from seatrial.gate.state.changes.plan import changes_of
from seatrial.task.loader import load_task
from seatrial.task.seatrial_toml.tables import Marks


@pytest.fixture
def changed(make_task):
    """The script as each change leaves it."""

    def plan(script, instruction, *, is_running=False, written=()):
        task = make_task({"solution/solve.sh": script.encode(), "instruction.md": instruction})
        changes = tuple(FileChange(path, None, data) for path, data in dict(written).items())
        survey = Survey("/app", {}, {}, {}, frozenset(), {}, (), (), changes, is_running)
        found = changes_of(TaskFacts(load_task(task), survey, Marks()))
        return [" ".join(change.sources["solve.sh"].decode().split()) for change in found]

    return plan


@pytest.mark.parametrize(
    ("script", "instruction"),
    [
        ("mkdir -p /app/out\nsort in > /app/out/sorted", "Sort it, 600 lines at most."),
        ("cp /solution/a.py /app\nchmod +x /app/a.py", "Write /app/a.py, for 100 or 500 rows."),
        ("pip install pandas\npython3 /solution/a.py", "Sum the column. pandas may help."),
        ("cd /app && git apply /solution/fix.patch", "Fix the bug of the last commit."),
        ("git config --global safe.directory /app", "Fix the bug in the git repository."),
    ],
)
def test_a_solution_that_only_writes_files_has_none(changed, script, instruction):
    assert changed(script, instruction) == []


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        ("su -s /bin/sh app -c 'serve' &", "su -s /bin/sh root -c 'serve' &"),
        ("nohup runuser -u app -- serve &", "nohup runuser -u root -- serve &"),
        ('sudo -u "$WHO" serve', 'sudo -u "root" serve'),
        ("gosu app serve", "gosu root serve"),
        ("start-stop-daemon -S --chuid app -x x", "start-stop-daemon -S --chuid root -x x"),
        ("serve --port 8080\nwait_for :8080", "serve --port 8081 wait_for :8081"),
        ("serve --workers=4", "serve --workers=5"),
        ("serve --host 127.0.0.1", "serve --host 0.0.0.0"),
        ("install -m 600 -o app a b", "install -m 644 -o app a b"),
        ("install -m 600 -o app a b", "install -m 600 a b"),
        ("chown app:staff a", "chown app:root a"),
        ("chmod 2770 a", "chmod 0770 a"),
        ("find a -exec chmod g+s {} +", "find a -maxdepth 0 -exec chmod g+s {} +"),
        ("MODE=600", "MODE=644"),
        ("useradd -G a,b app", "useradd -G a app"),
        ("if true; then useradd app; fi", "if true; then :; fi"),
        ("echo 'workers = 4' >> /etc/a.conf", "echo 'workers = 5' >> /etc/a.conf"),
        ("echo 'workers = 4' >> /etc/a.conf", "echo 'workers = 4' >> /dev/null"),
        ("sed -i 's/^Gzip no/Gzip yes/' a", "sed -i 's/^Gzip no/Gzip no/' a"),
        ("cat > /etc/a <<E\nuser app;\nE\n", "cat > /etc/a <<E user root; E"),
        ("psql -c 'GRANT SELECT ON t TO app'", "psql -c 'GRANT ALL ON t TO app'"),
        ("psql -c 'DELETE FROM t WHERE a AND b'", "psql -c 'DELETE FROM t WHERE a'"),
    ],
)
def test_a_system_has_each_kind(changed, script, wanted):
    instruction = "Serve as `app` on port 8080, with 4 workers and gzip."
    assert wanted in changed(script, instruction, is_running=True)


def test_in_a_delivered_sqlite_file_only_the_schema_is_changed(changed):
    script = "sqlite3 a.db 'CREATE TABLE t (a UNIQUE); INSERT INTO t VALUES (1);'"
    found = changed(script, "Make /app/a.db.", written={"/app/a.db": b"SQLite format 3\0"})
    assert found == [script.replace(" UNIQUE", "")]


def test_only_a_package_that_is_asked_for_is_left_out(changed):
    found = changed("apt-get install -y jq curl\nmake", "Install `jq`.")
    assert sorted(found) == [": make", "apt-get install -y curl make"]


def test_a_mode_is_changed_where_the_instruction_speaks_of_one(changed):
    found = changed("echo a > key\nchmod 600 key", "Write /app/key, readable only by you.")
    assert sorted(found) == ["echo a > key :", "echo a > key chmod 644 key"]
