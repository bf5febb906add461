"""Asking git about a repository, which is never written to."""

import os
import subprocess
from pathlib import Path

from seatrial._util.errors import SeatrialError


class GitError(SeatrialError):
    pass


def git_bytes(folder: Path, *words: str, given: bytes = b"", may_fail: bool = False) -> bytes:
    # A hook sets these to name its own repository, relative to its own working folder.
    env = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    env |= {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
    try:
        done = subprocess.run(
            ["git", *words], cwd=folder, env=env, input=given, capture_output=True, check=False
        )
    except FileNotFoundError:
        raise SeatrialError("This needs git, which was not found. Install it.") from None
    if done.returncode and not may_fail:
        raise GitError(f"git {words[0]} said: {os.fsdecode(done.stderr).strip()}")
    return b"" if done.returncode else done.stdout


def git(folder: Path, *words: str, may_fail: bool = False) -> str:
    return os.fsdecode(git_bytes(folder, *words, may_fail=may_fail))


def commit_named(top: Path, ref: str) -> str:
    words = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if commit := git(top, *words, may_fail=True).strip():
        return commit
    is_shallow = git(top, "rev-parse", "--is-shallow-repository").strip() == "true"
    advice = (
        "The clone is shallow: fetch that branch, or in GitHub Actions set `fetch-depth: 0`."
        if is_shallow
        else "Fetch it, or give a commit, a tag or a branch that `git branch --all` lists."
    )
    raise SeatrialError(f"The repository at {top} has no commit {ref!r}. {advice}")
