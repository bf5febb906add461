"""Writing an attempt that is the solution's work with some files changed."""

import re
import shlex
from collections.abc import Mapping

from seatrial.gate import unseen
from seatrial.gate.attempt import Attempt, write_command
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.experiments import varying
from seatrial.gate.experiments.afresh import solution_files, solving
from seatrial.gate.experiments.run import passes
from seatrial.gate.results import Check, judged
from seatrial.gate.trials import TaskTrials

_COMPILED = (b"\x7fELF", b"\xca\xfe\xba\xbe")
_COMPILERS = re.compile(
    r"""(?m)(^\s*|["'(&;] ?)(g?cc|[gc]\+\+|clang|rustc|javac|make|cargo|go)["' ]"""
)


def cannot_alter(trials: TaskTrials, check: str) -> Check | None:
    """The check's result, if there is no work of the oracle's to start from."""
    if not trials.task.has_solution:
        return Check(check, "skipped", "There is no solution to start from.")
    if not trials.solution_passes():
        hint = "" if "oracle" in (trials.options.only or ["oracle"]) else " --only oracle says why."
        return Check(check, "skipped", f"The solution must earn full reward first.{hint}")
    facts = trials.facts()
    if not facts.deliverables and facts.unread_work:
        return judged(check, "No deliverable could be read.", unseen.unread_work(facts))
    if not facts.deliverables:
        why = "works only in a service, so it " if facts.works_in_services else ""
        summary = f"The solution {why}delivers no file to change."
        return Check(check, "skipped", summary, counts=False)
    if _can_be_rebuilt(trials, facts):
        if not facts.bound_to_run and len(others := varying.seen_to_vary(trials)) > 1:
            trials.learn(varying=others)
        return None
    if not facts.bound_to_run and (others := varying.found_to_vary(trials)):
        trials.learn(varying=others, bound_to_run=True)
        if _can_be_rebuilt(trials, trials.facts()):
            return None
    return Check(check, "skipped", "The solution fails if its files are written again.")


def _can_be_rebuilt(trials: TaskTrials, facts: TaskFacts) -> bool:
    """Without this control, a task whose end state cannot be would seem to catch everything."""
    writes = {d.path: d.after for d in facts.deliverables if not _is_out_of_reach(facts, d)}
    if facts.bound_to_run:
        writes = {p: data for p, data in writes.items() if after_solution(facts, "", "", {p: data})}
    name = "control:same-run" if facts.bound_to_run else "control:unchanged"
    control = altered(facts, name, "writes the solution's files again", writes)
    return not control or passes(trials, control)


def altered(
    facts: TaskFacts, name: str, description: str, writes: Mapping[str, bytes | None]
) -> Attempt | None:
    """The oracle's work with some files changed. None if that would not take effect."""
    changed = [d for d in facts.written if d.path in writes]
    if any(_is_out_of_reach(facts, deliverable) for deliverable in changed):
        return None
    for file in facts.deliverables:
        if file.was_large and file.before != file.after and writes == {file.path: file.before}:
            return Attempt(name, description, commands=_solving_without(facts, file.path))
    sources: dict[str, bytes] = {}
    for deliverable in changed if _tests_meet_a_service(facts) or _is_built(facts) else ():
        solution = solution_files(facts) | sources
        sources |= _delivering(solution, deliverable, writes[deliverable.path] or b"")
    if not sources:
        return after_solution(facts, name, description, writes)
    # A service or a compiler has by then been given its code, so the solution itself must change.
    steps = [*solving(facts, sources), *(write_command(*item) for item in writes.items())]
    return Attempt(name, description, commands="\n".join(steps))


def after_solution(
    facts: TaskFacts, name: str, description: str, writes: Mapping[str, bytes | None]
) -> Attempt | None:
    """Writes over the oracle's files. A large one keeps its middle. None if it could not."""
    whole, steps = dict(writes), []
    as_before = {(d.path, d.before) for d in facts.deliverables if not d.was_large}
    alike = {d.path: d.after or b"" for d in facts.written if d.path in facts.varying}
    if not facts.bound_to_run and alike.keys() & writes.keys():
        whole = {**alike, **whole}  # One may depend on another, as a checksum does.
    for path, data in writes.items():
        if data and (path, data) not in as_before and facts.bound_to_run and path in alike:
            if not (command := varying.write_keeping(path, alike[path], facts.varying[path], data)):
                return None
            steps.append(command)
            del whole[path]
        elif data and (path, data) not in as_before and (excerpt := facts.excerpts.get(path)):
            by_line = formats.kind_of(path, excerpt.data) != "json"
            if not (command := excerpt.write_command(path, data, by_line=by_line)):
                return None
            steps.append(command)
            del whole[path]
    return Attempt(name, description, whole, "\n".join(steps), after_oracle=True)


def _solving_without(facts: TaskFacts, path: str) -> str:
    """What a large file held before is known only to the container."""
    name = shlex.quote(path)
    steps = [f'old=$(mktemp) && cp {name} "$old" || exit', *solving(facts, {})]
    return "\n".join([*steps, f'cat "$old" > {name} || exit'])


def _tests_meet_a_service(facts: TaskFacts) -> bool:
    is_in_main = facts.survey.leaves_processes and not facts.task.verifier_environment()
    return is_in_main or facts.works_in_services


def _is_built(facts: TaskFacts) -> bool:
    """Whether the solution compiles its code, and the tests only run what it made."""
    has_code = any(program.kind == "code" for program in facts.programs)
    if not has_code or _COMPILERS.search(facts.tests_text):
        return False
    return any((change.after or b"").startswith(_COMPILED) for change in facts.survey.changes)


def _is_out_of_reach(facts: TaskFacts, deliverable: Deliverable) -> bool:
    """Whether a program may be running or have run already, with no way to change it beforehand."""
    is_used = _tests_meet_a_service(facts) or (_is_built(facts) and deliverable.kind == "code")
    return (
        is_used
        and deliverable in facts.programs
        and not _delivering(solution_files(facts), deliverable, b"")
    )


def _delivering(
    solution: Mapping[str, bytes], deliverable: Deliverable, new: bytes
) -> dict[str, bytes]:
    """The solution's files that hold a deliverable, whole or as a here-document, changed."""
    old = deliverable.after
    copies = {path: new for path, data in solution.items() if data == old and path != "solve.sh"}
    if copies or not old:
        return copies
    script, body = solution["solve.sh"], new.removesuffix(b"\n") + b"\n"
    for start in re.finditer(rb"""<<-?\s*['"\\]?(\w+).*\n""", script):
        if script.startswith(old + start[1], start.end()):
            return {"solve.sh": script[: start.end()] + body + script[start.end() + len(old) :]}
    return {}
