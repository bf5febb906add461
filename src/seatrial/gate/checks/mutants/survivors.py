"""What to say of the near misses that pass: a witness, a question, or only their number."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from seatrial.gate import budget
from seatrial.gate.checks import ignored_failures
from seatrial.gate.checks.mutants.code.python import is_named
from seatrial.gate.checks.mutants.data.findings import findings_of, wrong_among
from seatrial.gate.checks.mutants.kinds import sizes
from seatrial.gate.checks.mutants.kinds.omissions import WHOLE_FILE
from seatrial.gate.checks.mutants.mutation import Mutation
from seatrial.gate.checks.mutants.sample import Mutant, Survivor
from seatrial.gate.checks.mutants.wide_tolerance import with_its_cause
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.experiments import findings
from seatrial.gate.results import NO_WITNESS, Evidence
from seatrial.gate.trials import TaskTrials
from seatrial.gate.witnesses import questions
from seatrial.gate.witnesses.questions import cut
from seatrial.gate.witnesses.report import Report, Wanted, report_on
from seatrial.gate.witnesses.sandbox.record import whole_programs
from seatrial.gate.witnesses.search import Choice
from seatrial.gate.witnesses.uses import Version
from seatrial.results import bucket

_DIFFS_SHOWN, _UNSEARCHED_SHOWN = 2, 10
_STRENGTHEN = "`seatrial strengthen` writes the test."
_ANSWER = "Answer with `seatrial answer TASK QUESTION yes`, or `no`."
_ONLY_THEIR_OWN = "the tests' own inputs, from which no others could be made"
_BY_READING = "Read each. Add a test that stops it, or accept them if none is wrong."


def version_of(facts: TaskFacts, mutant: Mutant) -> Version | None:
    """None unless it is a change within a program."""
    mutation = mutant.mutation
    is_code = any(file.path == mutation.path for file in whole_programs(facts))
    if not is_code or mutant.data is None or mutation.command:
        return None
    size = min(sizes.stated_sizes(facts.instruction)).small if mutation.kind == sizes.KIND else 0
    files = {mutation.path: mutant.data}
    return Version(mutation.id, files, mutation.line, mutation.constants, size)


def is_accepted(trials: TaskTrials, name: str) -> bool:
    return any(map(trials.expectations.reason_for, (name, trials.task.label(name))))


def explain_survivors(
    trials: TaskTrials, survivors: Sequence[Survivor], caught: Sequence[Mutation]
) -> list[Evidence]:
    """One that the author has settled stays a finding of its own, under its own ID."""
    cases = {case.settles for case in trials.expectations.case}
    settled = [
        one
        for one in survivors
        if is_accepted(trials, one.name) or trials.task.label(one.name) in cases
    ]
    left, evidence = _without(survivors, settled), []
    # No new test would help where one that is there has already failed.
    if noticed := [one for one in left if ignored_failures.new_in(trials, one.result.trial)]:
        found = ignored_failures.of_a_near_miss(trials, noticed[0].result.trial)
        evidence.append(
            _about(replace(found, quote=f"{found.quote}\n{_changes(noticed[:1], 1)}"), noticed)
        )
        left = _without(left, noticed)
    of_data = [one for one in left if one.mutant.mutation.fault]
    of_code = [one for one in left if version_of(trials.facts(), one.mutant)]
    others = [*_without(left, [*of_data, *of_code]), *settled]
    return [
        *evidence,
        *(with_its_cause(trials, item, of_code) for item in _of_code(trials, of_code, caught)),
        *findings_of(wrong_among(trials, of_data), settled, caught),
        *findings.defects(one.result for one in others),
    ]


def _without(survivors: Sequence[Survivor], some: Sequence[Survivor]) -> list[Survivor]:
    names = {one.name for one in some}
    return [one for one in survivors if one.name not in names]


def _of_code(
    trials: TaskTrials, survivors: Sequence[Survivor], caught: Sequence[Mutation]
) -> list[Evidence]:
    versions = [v for one in survivors if (v := version_of(trials.facts(), one.mutant))]
    if not versions:
        return []
    report = budget.in_time(trials.runner, lambda: report_on(trials, Wanted(versions)))
    if report is None:
        late = budget.ran_out("inputs were tried on the near misses that pass")
        return [replace(late, trials=tuple(one.result.trial for one in survivors))]
    asked = questions.questions_of(one for one in report.choices if one.probe.doubts)
    questions.remember(trials.task.origin, asked, trials.runner.context.settings)
    leads = {one.name for one in survivors if _needs_no_witness(trials.facts(), one, caught)}
    return list(_findings(report, asked, {one.name: one for one in survivors}, leads))


def _needs_no_witness(facts: TaskFacts, survivor: Survivor, caught: Sequence[Mutation]) -> bool:
    """Whether it is likely to be wrong even where no input could be sought."""
    mutation = survivor.mutant.mutation
    # A query has few changes that mean the same, and the rest break what was asked outright.
    if formats.kind_of(mutation.path, None) == "sql" or mutation.kind in (sizes.KIND, "zeros"):
        return True
    if mutation.kind == "part left out" and _is_a_fix(facts, mutation.path):
        return True
    noticed = [one for one in caught if one.path == mutation.path and one.kind != WHOLE_FILE]
    functions = {
        part for part in mutation.parts if is_named(part.split("()")[0], facts.instruction)
    }
    return not noticed or bool(functions - {part for one in noticed for part in one.parts})


def _is_a_fix(facts: TaskFacts, path: str) -> bool:
    """Whether most of the file was there before. Each line of a fix has a purpose."""
    files = (file for file in facts.written if file.path == path)
    return any(2 * len(file.before or b"") > len(file.after or b"") for file in files)


def _findings(
    report: Report, asked: Sequence[questions.Question], left: dict[str, Survivor], leads: set[str]
) -> Iterator[Evidence]:
    for choice in (one for one in report.choices if not one.probe.doubts):
        if group := [left.pop(name) for name in choice.got if name in left]:
            yield _proof(choice, group)
    unsearched = [left.pop(name) for name in list(left) if name in report.unsearched]
    by_cause = bucket(
        unsearched, lambda s: (s.mutant.mutation.path, report.unsearched[s.name], s.name in leads)
    )
    yield from (_unsearched(group, *cause) for cause, group in by_cause.items())
    for question in asked:
        choices = [one for one in report.choices if one.probe.question == question.id]
        killers = {name: one for one in reversed(choices) for name in one.got}
        if group := [left.pop(name) for name in list(left) if name in killers]:
            yield _question(question, killers, group)
    yield from (Evidence("warning", problem.message) for problem in report.problems)
    if left:
        inputs = f"{report.n_inputs} new inputs" if report.n_inputs else _ONLY_THEIR_OWN
        message = f"{len(left)} that pass did as the solution does on {inputs}."
        yield _about(Evidence("pass", message), [*left.values()], NO_WITNESS)


def _proof(choice: Choice, group: Sequence[Survivor]) -> Evidence:
    witness = choice.witness(group[0].name)
    message = (
        f"On this input your solution gives {cut(witness.expected)}. "
        f"A version that gives {cut(witness.got)} also passes."
    )
    quote = f"{witness.input:.2000}\n\n{_changes(group, _DIFFS_SHOWN)}"
    return _about(Evidence("fail", message, quote, _STRENGTHEN, witness=witness), group)


def _question(
    question: questions.Question, killers: Mapping[str, Choice], group: Sequence[Survivor]
) -> Evidence:
    witness = killers[group[0].name].witness(group[0].name)
    text = replace(question, input=witness.input, expected=witness.expected).text
    message = f"{text} A version that gives {cut(witness.got)} also passes."
    return _about(Evidence("warning", message, advice=_ANSWER, witness=witness), group, question.id)


def _unsearched(group: Sequence[Survivor], path: str, why: str, is_a_lead: bool) -> Evidence:
    some = "A near miss passes" if len(group) == 1 else f"{len(group)} near misses pass"
    message = f"{some} in {path}. No input could be sought that shows a fault, since {why}."
    changes = _changes(group, _UNSEARCHED_SHOWN)
    if is_a_lead:
        return _about(Evidence("review", message, changes, _BY_READING), group)
    return _about(Evidence("pass", message, changes), group, NO_WITNESS)


def _about(item: Evidence, group: Sequence[Survivor], name: str | None = None) -> Evidence:
    trials = tuple(one.result.trial for one in group)
    mutants = tuple(one.name for one in group)
    return replace(item, trials=trials, id=name or mutants[0], mutants=mutants)


def _changes(group: Sequence[Survivor], diffs: int) -> str:
    lines = []
    for number, one in enumerate(group):
        mutation, quote = one.mutant.mutation, one.result.experiment.quote
        lines.append(f"{mutation.id} in {mutation.path}, {mutation.description}")
        if quote and number < diffs:
            lines.append(quote(one.result.trial))
    return "\n".join(lines)
