from pathlib import Path

answer = Path("/app/total.txt")
assert answer.is_file(), "There is no answer."
assert int(answer.read_text()) == int(Path("/tests/expected.txt").read_text())
