import pytest

from seatrial.gate.history import (
    FolderMark,
    history_file,
    read_history,
    read_proofs,
    record,
    record_trials,
)
from seatrial.gate.results import Check, Evidence, Gate
from seatrial.results.records import Trial
from seatrial.settings import load_settings
from seatrial.task.hashes import hash_task


@pytest.fixture
def after(tmp_path, monkeypatch):
    """Record a gate, and give the task's history."""
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "task.toml").touch()

    def run(files, *, engine="docker", pending=(), tries=1, **statuses):
        trials = tuple(Trial(tmp_path / str(n), "task", tmp_path, "oracle") for n in range(tries))
        checks = tuple(
            Check(name, status, "", (Evidence(status, "", trials=trials, id=f"{name}-{files}"),))
            for name, status in statuses.items()
        )
        gate = Gate(tmp_path, checks, engine, pending=pending)
        record(gate, files, FolderMark.of(tmp_path), load_settings())
        monkeypatch.setattr("seatrial.gate.history.hash_task", lambda _: files)
        return read_history(tmp_path, load_settings())

    return run


def test_checks_of_the_same_files_add_up(after):
    after("one", nop="pass", cheats="fail")
    history = after("one", nop="pass", pending=("cheats",))
    assert (history.gate.verdict, history.gate.pending, history.earlier) == ("fail", (), {})


@pytest.mark.parametrize(("files", "engine"), [("two", "docker"), ("one", "local")])
def test_checks_of_other_files_or_engines_are_kept_and_decide_nothing(after, files, engine):
    after("one", nop="pass", cheats="fail")
    history = after(files, engine=engine, nop="pass")
    assert (history.gate.verdict, list(history.earlier)) == ("pass", ["cheats"])


def test_a_quick_pass_does_not_hide_a_flaky_oracle(after):
    after("one", oracle="fail", tries=5)
    assert after("one", oracle="pass").gate.verdict == "fail"
    assert after("one", oracle="pass", tries=5).gate.verdict == "pass"


def test_a_damaged_record_is_no_record(after, tmp_path):
    after("one", nop="pass")
    for file in history_file(tmp_path, load_settings()).parent.iterdir():
        file.write_bytes(b"damaged")
    assert read_history(tmp_path, load_settings()) is None
    assert after("one", nop="fail").gate.verdict == "fail"


def test_a_record_of_another_version_is_no_record(after, tmp_path, monkeypatch):
    after("one", nop="fail")
    monkeypatch.setattr("seatrial.gate.history._FORMAT", (3, "another"))
    assert read_history(tmp_path, load_settings()) is None
    assert after("one", cheats="pass").gate.verdict == "pass"


def test_findings_and_agents_keep_their_trials_across_edits(after, tmp_path):
    after("one", nop="fail")
    record_trials(tmp_path, [Trial(tmp_path / "p", "task", tmp_path, "probe:a")], load_settings())
    after("two", nop="fail")
    proofs = read_proofs(tmp_path, load_settings())
    assert proofs.findings == dict.fromkeys(["nop-one", "nop-two"], str(tmp_path / "0"))
    assert proofs.trials == {"oracle": str(tmp_path / "0"), "probe:a": str(tmp_path / "p")}


def test_files_that_return_get_their_checks_back(after):
    after("one", nop="pass", cheats="pass")
    after("two", nop="pass", cheats="fail")
    history = after("one", nop="pass")
    assert (history.gate["cheats"].status, history.earlier) == ("pass", {})


def test_a_history_follows_a_rename_and_no_copy(make_task, tmp_path, monkeypatch):
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(tmp_path / "cache"))
    path, settings = make_task(), load_settings()
    proof = Evidence("fail", "", trials=(Trial(tmp_path, "task", path, "nop"),))
    gate = Gate(path, (Check("nop", "fail", "", (proof,)),), "docker")
    record(gate, hash_task(path), FolderMark.of(path), settings)

    moved = path.rename(tmp_path / "moved")
    other = make_task({"instruction.md": "Another."})
    assert read_history(other, settings) is None
    record(Gate(other, (), "docker"), hash_task(other), FolderMark.of(other), settings)

    assert read_history(moved, settings).gate.findings[0].trials[0].task_path == moved
    assert read_history(make_task(name="copy"), settings) is None
