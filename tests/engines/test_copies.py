"""Choosing the sources of a COPY."""

from seatrial._util.tree import Entry
from seatrial.engines.build.copies import select


class CountedTree(list):
    reads = 0

    def __iter__(self):
        self.reads += len(self)
        return super().__iter__()

    def __getitem__(self, index):
        found = super().__getitem__(index)
        self.reads += len(found) if isinstance(index, slice) else 1
        return found


def test_a_wildcard_reads_each_entry_a_few_times_however_many_match():
    files = [Entry(f"data/{number}.txt") for number in range(500)]
    tree = CountedTree([Entry(".", "dir"), Entry("data", "dir"), *files])
    assert select(tree, "data/*.txt") == [[file] for file in files]
    assert tree.reads < 10 * len(tree)
