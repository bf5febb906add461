"""A repository that a test writes, one commit at a time."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Repository:
    path: Path

    def git(self, *words):
        who = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org"]
        who += ["-c", "protocol.file.allow=always"]
        return subprocess.check_output(["git", *who, *map(str, words)], cwd=self.path, text=True)

    def commit(self, files, message="Change it"):
        for name, text in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                file.unlink()
            else:
                file.write_bytes(text if isinstance(text, bytes) else text.encode())
        self.git("add", "-A")
        self.git("commit", "-q", "-m", message)
        return self.git("rev-parse", "HEAD").strip()


@pytest.fixture
def repository(tmp_path):
    def make(name="project"):
        made = Repository(tmp_path / name)
        made.path.mkdir()
        made.git("init", "-q", "-b", "main")
        return made

    return make
