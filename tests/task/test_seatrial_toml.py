import pytest

from seatrial._util.errors import SeatrialError
from seatrial.task.seatrial_toml.file import load_expectations
from seatrial.task.seatrial_toml.tables import Marks

CASE = '[[case]]\nname = "a"\nreason = "Known."\n'
ACCEPT = '[[accept]]\nfinding = "{}"\nreason = "Known."\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("# Later.\nversion = 2\nnew = 1", r":2: .*version is 2.*Upgrade Seatrial"),
        ('version = "1"', r":1: version is not valid.*Correct it"),
        ("version = 1\n[[case", r".*not valid TOML.*Correct it"),
        ("version = 1\nx = = 1", r".*line 2.*Correct it"),
        (
            CASE + 'expect = "pass"\nafter-oracle = true',
            r":5: after-oracle is not a key.*after_oracle\?",
        ),
        ("[[outcomes]]", r":1: outcomes is not a key.*Did you mean outcome\?"),
        ("[reward]\nzebra = 1", r":2: zebra is not a key.*Remove it"),
        ('[[condition]]\nname = "none"', r":1: .*kept for the unchanged task"),
        ('[[condition]]\nname = "a"\nfiles = {a = "../b"}', r":3: .*inside the task"),
        ('[[condition]]\nname = "a"\nfiles = {"/a" = "b"}', r":3: .*inside the task"),
        ('[[outcome]]\nid = "a"\n' * 2, r".*two outcomes are named a"),
        ('[[outcome]]\nid = "a"\nfunction = "chosen"', r":1: .*module:name"),
        (CASE + 'expect = "maybe"', r":4: expect is not valid.*'pass' or 'fail'"),
        (CASE, r":1: .*give either expect"),
        (CASE + "reward = 1", r":4: reward is not a range"),
        (CASE + "reward = [1]", r":4: reward is not a range"),
        (CASE + "reward = [0, nan]", r":4: reward is not valid"),
        (f'{CASE}expect = "pass"\n[[case]]\nname = "b"', r":5: reason is missing. Add it"),
        (f'{CASE}expect = "pass"\n' * 2, r".*two cases are named a"),
        ('[case]\nname = "a"', r":1: .*Start each with \[\[case\]\]"),
        ("[reward]\nfull = 0", r":1: .*full must be above floor"),
        ("[reward]\nfull = inf", r":2: full is not valid"),
        ("[reward]\nfloor = {a = 0}", r":1: .*needs a table for full"),
        ("[reward]\nfull = {a = 1}\nfloor = {b = 0}", r":1: .*floor has the key b"),
    ],
)
def test_a_mistake_is_reported_with_its_place_and_a_next_step(tmp_path, text, words):
    (tmp_path / "seatrial.toml").write_text(text)
    with pytest.raises(SeatrialError, match=rf"seatrial\.toml{words}"):
        load_expectations(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(tmp_path, encoding):
    (tmp_path / "seatrial.toml").write_text(ACCEPT.format("é"), encoding, newline="\r\n")
    assert load_expectations(tmp_path).reason_for("é") == "Known."


def test_acceptances_are_inherited_up_to_the_top_of_the_repository(tmp_path):
    task = tmp_path / "repository/task"
    task.mkdir(parents=True)
    (task.parent / ".git").mkdir()
    (task / "seatrial.toml").write_text(ACCEPT.format("own"))
    (task.parent / "seatrial.toml").write_text(ACCEPT.format("shared") + "[reward]\nfull = 5")
    (tmp_path / "seatrial.toml").write_text(ACCEPT.format("outside"))
    found = load_expectations(task)
    assert [item.finding for item in found.accept] == ["own", "shared"]
    assert found.reward == Marks()


@pytest.mark.parametrize(
    ("marks", "reward", "rewards", "share"),
    [
        ({}, None, {}, 0),
        ({}, 0.25, {}, 0.25),
        ({}, sum([0.7, 0.1, 0.1, 0.1 - 1e-12]), {}, 1),
        ({"full": 80, "floor": 20}, 50, {}, 0.5),
        ({"full": 80, "floor": 20}, 99, {}, 1),
        ({"full": 0, "floor": -1}, -5, {}, 0),
        ({"full": {"a": 2, "b": 4}}, 0, {"a": 9, "b": 2, "other": 0}, 0.75),
        ({"full": {"a": 2, "b": 4}, "floor": {"b": 2}}, 0, {"a": 2, "b": 2}, 0.5),
        ({"full": {"a": 2, "b": 4}, "floor": 1}, 0, {"a": 2}, 0.5),
    ],
)
def test_a_reward_is_a_share_of_the_way_from_floor_to_full(marks, reward, rewards, share):
    assert Marks(**marks).share(reward, rewards) == share
