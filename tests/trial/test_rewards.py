import pytest

from seatrial.trial.faults import Fault
from seatrial.trial.rewards import read_rewards


def read(folder, notes=None, **files):
    for suffix, text in files.items():
        (folder / f"reward.{suffix}").write_text(text)
    return read_rewards(folder, [] if notes is None else notes)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, None),
        ({"txt": " 1\n"}, {"reward": 1}),
        ({"txt": "-2.5"}, {"reward": -2.5}),
        ({"json": '{"speed": 0.5, "right": true}'}, {"speed": 0.5, "right": 1}),
    ],
)
def test_what_harbor_accepts(tmp_path, files, expected):
    assert read(tmp_path, **files) == expected


def test_json_outranks_text_and_a_difference_is_noted(tmp_path):
    notes = []
    assert read(tmp_path, notes, txt="1", json='{"reward": 0}') == {"reward": 0}
    assert "differ" in notes[0]


@pytest.mark.parametrize(
    ("files", "kind", "words"),
    [
        ({"txt": ""}, "RewardFileEmptyError", "reward.txt is empty"),
        ({"txt": "nan"}, "VerifierOutputParseError", "'nan'"),
        ({"txt": "\n"}, "VerifierOutputParseError", "reward.txt"),
        ({"json": "1"}, "VerifierOutputParseError", "names no reward"),
        ({"json": "{}"}, "VerifierOutputParseError", "names no reward"),
        ({"json": '{"score": "1"}'}, "VerifierOutputParseError", "'score'"),
        ({"json": '{"reward": 1e999}'}, "VerifierOutputParseError", "not a finite"),
        ({"json": "{", "txt": "1"}, "VerifierOutputParseError", "reward.json is not valid JSON"),
    ],
)
def test_what_harbor_rejects(tmp_path, files, kind, words):
    with pytest.raises(Fault, match=words) as caught:
        read(tmp_path, **files)
    assert caught.value.error.kind == kind
