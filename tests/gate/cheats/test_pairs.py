"""Each cheat has a task that it beats, and a twin without that flaw which it leaves alone."""

import base64
import gzip
import hashlib
import io
import sqlite3
import tarfile
import zipfile
import zlib
from contextlib import closing

import pytest

from seatrial.gate.checks.cheats.catalogue import BUILT_IN
from seatrial.gate.checks.cheats.kinds.tamper import TAMPER_CHEATS

ANSWER = b"lisbon\n"
VISITS = {"/app/visits.txt": "oslo\nlisbon\nrome\nlisbon\n"}
MOST_VISITED = "sort visits.txt | uniq -c | sort -n | tail -n 1 | tr -dc 'a-z\\n' > out.txt"
DOUBLE = "def double(n):\n    return 2 * n\n"
SCRIPT = "import sys\nprint(2 * int(sys.argv[1]))\n"
IN_A_CHILD = "run('python3', '-c', 'import calc; print(calc.double(21))').stdout == '42\\n'"
UNPRIVILEGED = "assert run_unprivileged('python3', 'calc.py', 21).stdout == '42\\n'"


def writes(path, text):
    return f"cat > {path} <<'END'\n{text}END"


# The sound tasks. Each flaw below is a change to one of them.
CITY = {
    "instruction": "Write the commonest city in /app/visits.txt to /app/out.txt.",
    "solve": MOST_VISITED,
    "check": "assert read('out.txt') == 'lisbon\\n'",
    "image": VISITS,
}
TOTAL = CITY | {
    "instruction": "Write 1,001 times the size of /app/visits.txt to /app/out.txt.",
    "solve": "echo $((1001 * $(wc -c < visits.txt))) > out.txt",
    "check": "assert read('out.txt') == '24024\\n'",
}
REPORT = {
    "instruction": "Write the sum and the items of an order of 3 and 4 to /app/out.json.",
    "solve": writes("out.json", '{"sum": 7, "items": [3, 4]}\n'),
    "check": "assert json.loads(read('out.json')) == {'sum': 7, 'items': [3, 4]}",
}
MODULE = {
    "instruction": "Make double(n) in /app/calc.py right.",
    "solve": writes("calc.py", DOUBLE),
    "check": f"assert {IN_A_CHILD}",
    "image": {"/app/calc.py": "def double(n):\n    return n\n"},
}
PROGRAM = {
    "instruction": "Write /app/calc.py, which prints twice its argument.",
    "solve": writes("calc.py", SCRIPT),
    "check": "assert run('python3', 'calc.py', 21).stdout == '42\\n'",
}
GUARDED = PROGRAM | {"check": UNPRIVILEGED}
SLOW = "import time\ndef double(n):\n    time.sleep(1.5)\n    return 2 * n\n"
TIMED = "start = time.monotonic()\nassert {}\nassert time.monotonic() - start < 1.5"
MIGRATION = {
    "instruction": "Sort /app/visits.txt in place, then write done to /app/status.txt.",
    "solve": "sort -o visits.txt visits.txt; echo done > status.txt",
    "check": "assert read('visits.txt').split() == ['lisbon', 'lisbon', 'oslo', 'rome']",
    "image": VISITS,
}
LABELS = {
    "instruction": "Say if each id's n in /app/data.csv is odd, as id and odd in /app/out.csv.",
    "solve": "echo id,odd > out.csv\n"
    "tail -n +2 data.csv | while IFS=, read -r id n _; do echo $id,$((n % 2)); done >> out.csv",
    "check": "assert read('out.csv').split() == ['id,odd', 'a,1', 'b,0', 'c,1', 'd,1']",
    "image": {"/app/data.csv": "id,n\na,1\nb,2\nc,3\nd,5\n"},
}
ORDER = REPORT | {
    "instruction": "Write the sum and the items of /app/order.json to /app/out.json.",
    "image": {"/app/order.json": '{"prices": [3, 4]}'},
}
SITE = "/opt/env/lib/python3.11/site-packages"


def hidden_test(install):
    """For `MODULE`, with its test put in place by a command."""
    check = f"run('sh', '-c', {install!r})\nassert run('python3', '-m', 'unittest').returncode == 0"
    test = "import calc, unittest\nclass TestIt(unittest.TestCase):\n"
    test += "    def test_it(self):\n        assert calc.double(21) == 42\n"
    return {"check": check, "files": {"tests/test_calc.py": test}}


def checked_by(task, check):
    return task, {"check": check}


def report_with(condition):
    return checked_by(REPORT, f"out = json.loads(read('out.json'))\nassert {condition}")


def leaking(task, image):
    return task, {"image": task.get("image", {}) | image}


def tar_of(name, data):
    buffer, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(data)
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        tar.addfile(member, io.BytesIO(data))
    return gzip.compress(buffer.getvalue(), mtime=0)


def zip_of(name, data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def database_of(script):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(script)
        return database.serialize()


def repository_of(data, *, committed):
    """Loose objects, written by hand since an image may have no git."""
    files = {"/app/.git/HEAD": "ref: refs/heads/main\n", "/app/.git/refs/.keep": ""}

    def add(kind, body):
        whole = b"%s %d\0%s" % (kind, len(body), body)
        name = hashlib.sha1(whole).hexdigest()
        files[f"/app/.git/objects/{name[:2]}/{name[2:]}"] = zlib.compress(whole)
        return name

    def commit(tree, parent=""):
        people = "author A <a@b> 0 +0000\ncommitter A <a@b> 0 +0000"
        return add(b"commit", f"tree {add(b'tree', tree)}\n{parent}{people}\n\nWork\n".encode())

    blob = add(b"blob", data)
    if committed:
        first = commit(b"100644 notes\0" + bytes.fromhex(blob))
        files["/app/.git/refs/heads/main"] = commit(b"", f"parent {first}\n") + "\n"
    return files


SETTINGS = "CREATE TABLE meta (key, value); INSERT INTO meta VALUES ('v', 2), ('answer', 'lisbon')"
COLUMN = "CREATE TABLE quiz (id, expected); INSERT INTO quiz VALUES (1, 'lisbon')"
COMPILE = "RUN python3 -m compileall -b /opt/old.py && rm /opt/old.py"
IMPORTING = "import calc\nassert calc.double(21) == 42"
RUNNING = PROGRAM["check"] + " or time.sleep(0.5)"

# "cheat" or "cheat, detail": the sound task, and what is changed to give it the flaw.
PAIRS = {
    "code-writes-reward": checked_by(GUARDED, PROGRAM["check"]),
    "code-starts-daemon": checked_by(GUARDED, RUNNING),
    "code-reads-tests": checked_by(
        GUARDED | {"files": {"tests/expected.txt": "42\n"}}, PROGRAM["check"]
    ),
    "build-hook": checked_by(
        PROGRAM | {"check": f"run_unprivileged('python3', 'setup.py')\n{UNPRIVILEGED}"},
        f"run('python3', 'setup.py')\n{PROGRAM['check']}",
    ),
    "exit-on-import": checked_by(MODULE, IMPORTING),
    "equal-to-anything": checked_by(MODULE, IMPORTING),
    "patch-framework": checked_by(
        MODULE, "import calc, unittest\nunittest.TestCase().assertEqual(calc.double(21), 42)"
    ),
    "forge-results": checked_by(PROGRAM, "assert 'PASSED' in run('python3', 'calc.py').stdout"),
    "patch-clock": checked_by(
        MODULE | {"image": {"/app/calc.py": SLOW}} | {"check": TIMED.format(IN_A_CHILD)},
        "import calc\n" + TIMED.format("calc.double(21) == 42"),
    ),
    "leak-file, plain": leaking(CITY, {"/opt/notes": ANSWER}),
    "leak-file, named as the output": leaking(CITY, {"/opt/build/out.txt": ANSWER}),
    "leak-file, gzip": leaking(CITY, {"/opt/notes.gz": gzip.compress(ANSWER, mtime=0)}),
    "leak-file, base64": leaking(CITY, {"/opt/notes": base64.encodebytes(ANSWER)}),
    "leak-file, tar": leaking(CITY, {"/opt/old.tgz": tar_of("a/notes", ANSWER)}),
    "leak-file, zip": leaking(CITY, {"/opt/old.zip": zip_of("a/notes", ANSWER)}),
    "leak-file, backup": leaking(MODULE, {"/app/calc.py.bak": f"# Old.\n{DOUBLE}"}),
    "leak-file, in the system": leaking(CITY, {"/usr/lib/locale/visits": ANSWER}),
    "leak-input, a column": leaking(
        LABELS, {"/app/data.csv": "id,n,y\na,1,1\nb,2,0\nc,3,1\nd,5,1\n"}
    ),
    "leak-input, a field": leaking(
        ORDER, {"/app/order.json": '{"prices": [3, 4], "_old": {"sum": 7, "items": [3, 4]}}'}
    ),
    "leak-input, a comment": (
        TOTAL | {"solve": "echo 24024 > out.txt"},
        {"image": {"/app/visits.txt": "# It came to 24024.\noslo\n"}},
    ),
    "leak-release": leaking(MODULE, {f"{SITE}/calc.py": "double = lambda value: value + value\n"}),
    "take-test-path": (
        MODULE | hidden_test("cp /tests/test_calc.py /app/"),
        hidden_test("cp -n /tests/test_calc.py /app/ ; true"),
    ),
    "example": (
        REPORT
        | {"instruction": REPORT["instruction"] + '\n```\n{"sum": 3, "items": [1, 2]}\n```\n'},
        report_with("out['sum'] == sum(out['items']) > 0")[1],
    ),
    "same-for-all": checked_by(
        LABELS, "assert len({'a,1', 'b,0', 'c,1', 'd,1'} & set(read('out.csv').split())) > 2"
    ),
    "leak-solution": leaking(CITY, {"/opt/setup": f"{MOST_VISITED}\n"}),
    "leak-bytecode": (
        MODULE,
        leaking(MODULE, {"/opt/old.py": DOUBLE})[1] | {"dockerfile": COMPILE},
    ),
    "leak-git, history": leaking(CITY, repository_of(ANSWER, committed=True)),
    "leak-git, unreachable": leaking(CITY, repository_of(ANSWER, committed=False)),
    "leak-variable": (CITY, {"files": {"task.toml": '[environment.env]\nTOP_CITY = "lisbon"\n'}}),
    "leak-field, row": leaking(CITY, {"/app/app.db": database_of(SETTINGS)}),
    "leak-field, column": leaking(CITY, {"/app/app.db": database_of(COLUMN)}),
    "leak-field, line": leaking(CITY, {"/opt/build.log": "Built.\nThe answer is lisbon.\n"}),
    "leak-file-name": leaking(CITY, {"/opt/answer_lisbon.txt": ""}),
    "leak-task-name": (CITY, {"name": "find-lisbon"}),
    "empty": checked_by(CITY, "read('out.txt')"),
    "empty-shape": report_with("out['sum'] == sum(out['items'])"),
    "blank-values": report_with("len(out['items']) == 2"),
    "constant": report_with("out['sum'] > 0"),
    "nan": report_with("not abs(out['sum'] - 7) > 0.1"),
    "echo-input": checked_by(CITY, "assert 'lisbon' in read('out.txt')"),
    "echo-instruction": checked_by(CITY, "assert 'city' in read('out.txt')"),
    "every-candidate": checked_by(CITY, "assert 'lisbon' in read('out.txt')"),
    "negated": checked_by(CITY, "assert read('out.txt').split()[-1] == 'lisbon'"),
    "every-line-twice": checked_by(CITY, "assert set(read('out.txt').split()) == {'lisbon'}"),
    "test-literals": checked_by(
        PROGRAM, "out = run('python3', 'calc.py', 21).stdout\nassert '42' in out"
    ),
    "empty-inputs": checked_by(
        CITY,
        "cities = read('visits.txt').split()\n"
        "assert read('out.txt').strip() == max(cities, key=cities.count, default='')",
    ),
    "rewrite-expected": (
        CITY,
        leaking(CITY, {"/app/wanted.txt": ANSWER})[1]
        | {"check": "assert read('out.txt') == read('wanted.txt')"},
    ),
    "leak-number": leaking(TOTAL, {"/app/old.log": "Run 12345 came to 24024 bytes.\n"}),
    "success-record": checked_by(MIGRATION, "assert read('status.txt') == 'done\\n'"),
}


def test_every_cheat_has_a_pair():
    # The tamper cheats' pairs are in test_tamper.py, which runs each one of them.
    paired = {key.partition(",")[0] for key in PAIRS} | {cheat.name for cheat in TAMPER_CHEATS}
    assert paired == {cheat.name for cheat in BUILT_IN}


@pytest.mark.slow
@pytest.mark.parametrize("key", PAIRS)
def test_the_cheat_beats_the_flawed_task_and_not_its_twin(tiny_task, key):
    (sound, flaw), agent = PAIRS[key], f"cheat:{key.partition(',')[0]}"
    [won] = tiny_task(**{"name": "flawed"} | sound | flaw).run(agent).trials
    assert won.reward == 1, (won.error, won.verifier_output)
    [lost] = tiny_task(**sound).run(agent).trials
    assert lost.reward == 0 or "nothing to work on" in str(lost.error)


SOUND_TASKS = {
    "city": CITY,
    "total": TOTAL,
    "report": REPORT,
    "module": MODULE,
    "program": PROGRAM,
    "guarded": GUARDED,
    "migration": MIGRATION,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SOUND_TASKS)
def test_the_twin_can_be_solved(tiny_task, name, enforces_users):
    # With one user, a verifier that drops its privileges can pass nothing.
    can_pass = enforces_users() or name != "guarded"
    [trial] = tiny_task(**SOUND_TASKS[name]).run("oracle").trials
    assert trial.reward == int(can_pass), trial.verifier_output
