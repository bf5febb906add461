"""Near misses of a program that is already running when the tests meet it."""

import pytest

import seatrial as st
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import FileChange, Survey
from seatrial.task.loader import load_task
from seatrial.task.seatrial_toml.tables import Marks

from .test_mutants import prints, verifier

SERVER = """\
import socket, sys
greeting = open("/app/greeting.txt").read()
server = socket.create_server("/app/socket", family=socket.AF_UNIX)
while connection := server.accept()[0]:
    connection.sendall(f"{greeting.strip()} ".encode() + str(int(connection.recv(9)) < 5).encode())
    connection.close()
"""
ASK = """\
import socket, sys
for number in sys.argv[1:]:
    client = socket.socket(socket.AF_UNIX)
    client.connect("/app/socket")
    client.sendall(number.encode())
    print(client.recv(99).decode())
"""
START = "python /app/server.py &>/dev/null &\nuntil test -S /app/socket; do sleep 0.05; done\n"
DELIVERIES = {
    "here-document": f"cat > /app/server.py <<'END'\n{SERVER}END\n",
    "copy": "cp /solution/server.py /app\n",
}


def service_task(delivery, test):
    greeting = "cat > /app/greeting.txt <<END\nhello\nEND\n"
    return {
        "task.toml": "[agent]\ntimeout_sec = 30\n",
        "instruction.md": "Write /app/server.py and /app/greeting.txt, and start the server.\n",
        "solution/solve.sh": f"#!/bin/bash\n{greeting}{delivery}{START}".replace(
            "test -S /app/socket", "test -S /app/socket || ! kill -0 $!"
        ),
        "solution/server.py": SERVER if "cp " in delivery else None,
        "tests/ask.py": ASK,
        "tests/test.sh": verifier(f"test -s server.py -a -s greeting.txt && {test}"),
    }


@pytest.mark.thorough
@pytest.mark.parametrize("delivery", DELIVERIES.values(), ids=DELIVERIES)
@pytest.mark.release
def test_a_mutant_reaches_a_service_that_the_solution_starts(make_task, any_engine, delivery):
    test = prints("python /tests/ask.py 1 9", "hello True", "hello False")
    result = st.load(make_task(service_task(delivery, test))).check(only=["mutants"])["mutants"]
    [counted] = [item for item in result.evidence if item.id == "no-witness"]
    passed = "\n".join(line for line in counted.quote.split("\n") if line.startswith("mutant:"))
    assert "`<` became `<=`" in passed, result
    assert "greeting.txt" not in passed
    assert "sendall" not in passed
    assert "could not be put" not in result.summary


@pytest.mark.release
def test_a_running_program_that_cannot_be_changed_gives_neither_a_lead_nor_a_pass(
    make_task, any_engine
):
    delivery = f"sed s/LIMIT/5/ > /app/server.py <<'END'\n{SERVER.replace('5', 'LIMIT')}END\n"
    files = service_task(delivery, prints("python /tests/ask.py 1", "hello True"))
    result = st.load(make_task(files)).check(only=["mutants"])["mutants"]
    assert [item.id for item in result.evidence if item.status != "pass"] == ["unseen:parts"]
    assert result.status == "skipped"
    assert "could not be put into effect" in result.summary


def test_a_running_program_that_nothing_names_is_the_work_and_its_log_is_not(make_task):
    task = load_task(make_task({"instruction.md": "Serve greetings on a socket."}))
    changes = (FileChange("/app/hi.py", None, b"x = 1\n"), FileChange("/app/hi.log", None, b"Up\n"))
    survey = Survey("/app", {}, {}, {}, frozenset(), {}, (), changes=changes, leaves_processes=True)
    assert [file.path for file in TaskFacts(task, survey, Marks()).deliverables] == ["/app/hi.py"]
