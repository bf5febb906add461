"""Answers to the exercises, made from their solutions."""

from seatrial.lab.tour import shipped


def solution(label):
    [file] = (shipped("course") / "solutions").glob(f"{label.replace('.', '-')}.*")
    return file.read_text()


def spoilt(label, old, new):
    assert old in solution(label)
    return solution(label).replace(old, new)
