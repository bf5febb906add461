import pytest

from seatrial import SeatrialError
from seatrial.gate import Evidence
from seatrial.gate.settle import take_back

HEAD = "# Ours.\nversion = 1\n"
OTHER = '\n# Why.\n[[accept]]\nfinding = "other"\nreason = "Kept."\n'
LINT = "\n# Rules.\n[lint]\nignore = []\n"
FINDING = Evidence("accepted", "", id="step:one:unstated-key:total", file="tests/test.sh")


def accepting(name):
    return f'\n[[accept]]\nfinding = "{name}"\nreason = """Two\nlines."""\n'


@pytest.mark.parametrize("name", [FINDING.id, "unstated-key:total", "unstated-key"])
@pytest.mark.parametrize(("before", "after"), [("", ""), (OTHER, ""), ("", OTHER), (OTHER, LINT)])
def test_only_the_table_that_accepts_it_goes(make_task, name, before, after):
    path = make_task({"seatrial.toml": HEAD + before + accepting(name) + after})
    assert take_back(path, FINDING).new.decode() == HEAD + before + after


def test_an_inline_list_and_line_endings_are_kept(make_task):
    kept = '{finding = "other", reason = "Kept."}'
    text = f'accept = [{{finding = "unstated-key", reason = "No."}}, {kept}]\r\n'
    path = make_task({"seatrial.toml": text.encode()})
    assert take_back(path, FINDING).new.decode() == f"accept = [{kept}]\r\n"


def test_what_is_accepted_elsewhere_says_where(make_task):
    path = make_task()
    with pytest.raises(SeatrialError, match=r"comment in tests/test\.sh"):
        take_back(path, FINDING)
    (path.parent / "seatrial.toml").write_text(accepting("unstated-key"))
    with pytest.raises(SeatrialError, match="for every task below it"):
        take_back(path, FINDING)
