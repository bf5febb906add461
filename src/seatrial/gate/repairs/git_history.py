"""Taking a leaked answer out of a git repository, with as little else as will do."""

import re
import shlex
from collections.abc import Callable

from seatrial.gate.checks.services import comes_from_compose
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.repairs.patch import AGENT_DOCKERFILE, Patch, Repair
from seatrial.gate.results import Evidence

_OF_HISTORY = re.compile(
    r"(?i)\b(git|gitpython|pygit2|commit(s|ted)?|branch(es)?|history|bisect)\b"
)
_OF_OTHER_REFS = re.compile(r"(?i)\b(branch(es)?|tags?|merge|rebase|cherry-pick|remotes?)\b")
_OF_LOST_COMMITS = re.compile(r"(?i)\b(reflog|dangling|unreachable|fsck|lost|recover)\b")

_PRUNE = "-c gc.reflogExpire=never -c gc.reflogExpireUnreachable=now gc --quiet --prune=now"
_LIST_LATER = "for-each-ref --contains HEAD --no-merged HEAD --format='delete %(refname)'"


def uses_history(text: str) -> bool:
    return bool(_OF_HISTORY.search(text))


def is_repository(facts: TaskFacts, path: str) -> bool:
    return path in facts.survey.git_objects or f"{path}/HEAD" in facts.survey.files


def leaked_places(facts: TaskFacts, findings: list[Evidence]) -> list[str]:
    """The paths and variables that were found to leak, and that a Dockerfile can reach."""
    places = [f.id.removeprefix("leak:") for f in findings if f.id and f.id.startswith("leak:")]
    return [place for place in places if not comes_from_compose(facts, place)]


def leaking_repositories(facts: TaskFacts, findings: list[Evidence]) -> list[str]:
    return [place for place in leaked_places(facts, findings) if is_repository(facts, place)]


def prune_unreachable(patch: Patch, facts: TaskFacts, findings: list[Evidence]) -> str | None:
    if _OF_LOST_COMMITS.search(facts.instruction) or "git" not in facts.survey.programs:
        return None
    paths = _in_each_repository(patch, facts, findings, _pruning)
    return paths and f"What no branch, tag or stash leads to is pruned from {paths}."


def prune_later_commits(patch: Patch, facts: TaskFacts, findings: list[Evidence]) -> str | None:
    is_needed = _OF_OTHER_REFS.search(_told(facts)) or _OF_LOST_COMMITS.search(facts.instruction)
    if is_needed or "git" not in facts.survey.programs:
        return None
    paths = _in_each_repository(patch, facts, findings, _pruning_later)
    return paths and f"The commits after HEAD are pruned from {paths}. Those up to it stay."


def remove_history(patch: Patch, facts: TaskFacts, findings: list[Evidence]) -> str | None:
    if uses_history(f"{_told(facts)}\n{facts.solution_text}"):
        return None
    paths = _in_each_repository(patch, facts, findings, lambda path: f"rm -rf {shlex.quote(path)}")
    return paths and f"The image no longer holds {paths}, which the task does not use."


def _told(facts: TaskFacts) -> str:
    return f"{facts.instruction}\n{facts.tests_text}"


def _git(path: str) -> str:
    return shlex.join(["git", "-c", "safe.directory=*", f"--git-dir={path}"])


def _pruning(path: str) -> str:
    # Root writes the new pack, and the repository's owner must still be able to commit.
    owner = shlex.join(["chown", "-R", f"--reference={path}", path])
    return f"{_git(path)} {_PRUNE} \\\n && {owner}"


def _pruning_later(path: str) -> str:
    forget = f"{_git(path)} {_LIST_LATER} | {_git(path)} update-ref --no-deref --stdin"
    return f"{forget} \\\n && {_pruning(path)}"


def _in_each_repository(
    patch: Patch, facts: TaskFacts, findings: list[Evidence], command: Callable[[str], str]
) -> str | None:
    """Have the build run a command on each that leaks. Return their paths, if there are any."""
    paths = leaking_repositories(facts, findings)
    if not paths or not patch.has(AGENT_DOCKERFILE):
        return None
    comment = "The agent must not find the answer in git's history."
    patch.add_build_steps(AGENT_DOCKERFILE, comment, [f"RUN {command(path)}" for path in paths])
    return ", ".join(paths)


HISTORY_REPAIRS: dict[str, Repair] = {
    "pruning unreachable commits": prune_unreachable,
    "pruning later commits": prune_later_commits,
    "removing the history": remove_history,
}
"""The gentlest first. Only the first that ends a leak is kept."""
