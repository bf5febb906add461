import pytest

from seatrial.gate.history import (
    FolderMark,
    history_file,
    read_history,
    read_proofs,
    read_summary,
    record,
    record_trials,
)
from seatrial.gate.results import Check, Evidence, Gate
from seatrial.results.records import Trial
from seatrial.settings import load_settings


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
        return read_history(tmp_path, load_settings())

    return run


def test_checks_of_the_same_files_add_up(after):
    after("one", nop="pass", cheats="fail")
    history = after("one", nop="pass", pending=("cheats",))
    assert (history.summary.verdict, history.gate.pending, history.earlier) == ("fail", (), {})


@pytest.mark.parametrize(("files", "engine"), [("two", "docker"), ("one", "local")])
def test_checks_of_other_files_or_engines_are_kept_and_decide_nothing(after, files, engine):
    after("one", nop="pass", cheats="fail")
    history = after(files, engine=engine, nop="pass")
    assert (history.summary.verdict, list(history.earlier)) == ("pass", ["cheats"])


def test_a_quick_pass_does_not_hide_a_flaky_oracle(after):
    after("one", oracle="fail", tries=5)
    assert after("one", oracle="pass").summary.verdict == "fail"
    assert after("one", oracle="pass", tries=5).summary.verdict == "pass"


def test_a_damaged_record_is_no_record(after, tmp_path):
    after("one", nop="pass")
    history_file(tmp_path, load_settings()).write_bytes(b"damaged")
    assert read_summary(tmp_path, load_settings()) is None
    assert after("one", nop="fail").summary.verdict == "fail"


def test_a_record_of_another_version_is_no_record(after, tmp_path, monkeypatch):
    after("one", nop="fail")
    monkeypatch.setattr("seatrial.gate.history._FORMAT", (3, "another"))
    assert read_history(tmp_path, load_settings()) is None
    assert after("one", cheats="pass").summary.verdict == "pass"


def test_findings_and_agents_keep_their_trials_across_edits(after, tmp_path):
    after("one", nop="fail")
    record_trials(tmp_path, [Trial(tmp_path / "p", "task", tmp_path, "probe:a")], load_settings())
    after("two", nop="fail")
    proofs = read_proofs(tmp_path, load_settings())
    assert proofs.findings == dict.fromkeys(["nop-one", "nop-two"], str(tmp_path / "0"))
    assert proofs.trials == {"oracle": str(tmp_path / "0"), "probe:a": str(tmp_path / "p")}
