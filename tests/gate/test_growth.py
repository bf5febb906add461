import cProfile
import pstats

from seatrial._util.tree import Entry
from seatrial.gate.checks.cheats.catalogue import CHEATS
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import FileChange, Survey
from seatrial.task.loader import load_task
from seatrial.task.seatrial_toml.tables import Expectations


def test_ten_times_the_deliverables_take_about_ten_times_the_calls(make_task):
    def calls(size):
        tests = "".join(f"assert '/app/in/{n}.txt' and '/app/out/{n}.txt'\n" for n in range(size))
        task = load_task(make_task({"tests/test_all.py": tests}, f"task-{size}"))
        inputs = [Entry(f"/app/in/{n}.txt", data=b"input %d" % n) for n in range(size)]
        changes = [FileChange(f"/app/out/{n}.txt", None, b"answer %d" % n) for n in range(size)]
        files = {entry.path: entry for entry in inputs}
        survey = Survey("/app", files, {}, {}, frozenset(), {}, (), changes=tuple(changes))
        facts, profile = TaskFacts(task, survey, Expectations().reward), cProfile.Profile()
        profile.runcall(lambda: [CHEATS.get(name).experiments(facts) for name in CHEATS.names()])
        assert len(facts.written) == size
        return pstats.Stats(profile).total_calls

    calls(2)  # It pays for the imports.
    assert calls(200) < 12 * calls(20)
