"""Compare the agent's answer with the known one."""

from pathlib import Path

ANSWER = Path("/app/answer.txt")
# Ask for something that can't be guessed and that no file in the image spells out.
# Update this whenever the files in environment/ change.
EXPECTED = "58017369"


def test_the_answer_is_right():
    # A link could point at a file that only the verifier has.
    assert not ANSWER.is_symlink(), f"{ANSWER} is a link, not a regular file"
    assert ANSWER.is_file(), f"{ANSWER} was not written"
    # Compare the whole text. A search within it would pass a list of guesses.
    assert ANSWER.read_text(errors="replace").strip() == EXPECTED
