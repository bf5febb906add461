"""Commands, services and compiled programs get witnesses and new tests, in any language."""

import pytest

import seatrial as st

from ..sampling import sampled
from .test_mutants import verifier
from .test_witnesses import delivering, near_misses, proofs, reward_of

pytestmark = pytest.mark.slow

WITH_GCC = """\
FROM python:3.11-slim
RUN command -v gcc || (apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev)
WORKDIR /app
"""
SERVER = """\
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        age = int(self.path.rpartition("=")[2])
        self.wfile.write(b"HTTP/1.0 200 OK\\r\\n\\r\\n%r" % (age >= 18))

HTTPServer(("127.0.0.1", int(sys.argv[True])), Handler).serve_forever()
"""
ASK = """\
import subprocess, sys, time, urllib.request
server = subprocess.Popen([sys.executable, "/app/work.py", "8123"])
def ask(age):
    for _ in range(200):
        try:
            return urllib.request.urlopen(f"http://127.0.0.1:8123/adult?age={age}").read()
        except urllib.error.URLError:
            assert server.poll() is None
            time.sleep(0.05)
try:
    assert (ask(30), ask(5)) == (b"True", b"False")
finally:
    server.kill()
"""
FILTER = """\
import json, sys
_, old, new = sys.argv
json.dump([row["name"] for row in json.load(open(old)) if row["age"] >= 18], open(new, "w"))
"""
WITH_FILES = """\
d=$(mktemp -d); echo '[{"name": "Al", "age": 30}, {"name": "Bo", "age": 5}]' > $d/a.json
python work.py $d/a.json $d/b.json && [ "$(cat $d/b.json)" = '["Al"]' ]"""
# Each: the file, its code, and weak tests. All say whether an age is 18 or more.
PROGRAMS = {
    "shell, with no Python": (
        "work.sh",
        'if [ "$1" -ge 18 ]; then echo yes; else echo no; fi\n',
        '[ "$(bash work.sh 30)$(bash work.sh 5)" = yesno ]',
    ),
    "perl, on standard input": (
        "work.pl",
        'while (<STDIN>) {\n  print $_ >= 18 ? "yes\\n" : "no\\n";\n}\n',
        "[ \"$(printf '30\\n5\\n' | perl /app/work.pl | xargs)\" = 'yes no' ]",
    ),
    "python, from file to file": (
        "work.py",
        FILTER,
        WITH_FILES,
    ),
    "python, whose status is part of its answer": (
        "work.py",
        "import sys\nage = int(sys.argv[True])\nprint(age >= 18)\nsys.exit(True)\n",
        '[ "$(python work.py 30)$(python work.py 5)" = TrueFalse ]',
    ),
    "a service": ("work.py", SERVER, "python /tests/ask.py"),
}


@pytest.mark.thorough
@pytest.mark.parametrize(("name", "code", "test"), sampled(PROGRAMS, "shell, with no Python"))
def test_any_program_gets_a_witness_and_a_test(make_task, any_engine, tmp_path, name, code, test):
    files = {
        "task.toml": "[environment]\nallow_internet = false\n",
        "instruction.md": f"Write /app/{name}, which tells whether an age is 18 or more.\n",
        "solution/solve.sh": delivering(name, code),
        "tests/ask.py": ASK if "ask.py" in test else None,
        "tests/test.sh": verifier(test),
    }
    task = st.load(make_task(files))
    check = near_misses(task)
    assert any("18" in item.witness.input for item in proofs(check)), check
    result = task.strengthen(write=True)
    assert result.written, result.notes
    assert all("/adult?" in one.input for one in result.tests if "GET" in one.input)
    assert reward_of(task, delivering(name, code.replace("18", "19")), tmp_path) == 0
    assert task.strengthen().diff == ""


@pytest.mark.release
@pytest.mark.parametrize("builder", ["the solution", "the tests"])
def test_a_compiled_program_is_built_again_for_each_version(make_task, any_engine, builder):
    code = (
        "int atoi(const char *);\nint main(int n, char **a) {\n  return atoi(a[n / n]) >= 18;\n}\n"
    )
    build, by_tests = "gcc -o /app/adult /app/work.c\n", builder == "the tests"
    files = {
        "instruction.md": "Write /app/work.c, which exits with 1 for an age of 18 or more.\n",
        "environment/Dockerfile": WITH_GCC,
        "solution/solve.sh": delivering("work.c", code, "" if by_tests else build),
        "tests/test.sh": verifier(f"{build if by_tests else ''}./adult 5 && ! ./adult 30"),
    }
    [found] = proofs(near_misses(st.load(make_task(files))))
    assert found.witness.input == "adult 18"


@pytest.mark.thorough
def test_hostile_text_stays_text_in_a_new_test(make_task, any_engine):
    code = 'IFS= read -r line\nif [ "${#line}" -ge 18 ]; then echo "$line"; fi\n'
    word = "'$(>h)'\"`>h`%s\\ " * 3
    test = 'bash work.sh < /tests/word | cmp - /tests/word && [ -z "$(echo a | bash work.sh)" ]'
    files = {
        "instruction.md": "Write /app/work.sh, which prints a line of 18 or more characters.\n",
        "solution/solve.sh": delivering("work.sh", code),
        "tests/word": f"{word}\n",
        "tests/test.sh": verifier(test) + "exit 0\n",
    }
    task = st.load(make_task(files))
    assert task.strengthen(write=True).written
    script = task.path / "tests/test.sh"
    script.write_text(
        script.read_text() + "[ ! -e /app/h ] || echo 0 > /logs/verifier/reward.txt\n"
    )
    assert ">h" in (task.path / "tests/more_tests.sh").read_text()
    assert task.run("oracle").mean == 1
