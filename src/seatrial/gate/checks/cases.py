"""The ``cases`` check: the author's known-verdict suite."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial.gate import budget, explain
from seatrial.gate.checks.reach import REFUSED
from seatrial.gate.explanations import explanation_of
from seatrial.gate.results import Check, Evidence, judged
from seatrial.gate.trials import TaskTrials
from seatrial.results import Trial
from seatrial.results.diagnosis import diagnose, last_lines, uncaught_exception
from seatrial.task import StepFolder, TaskFolder
from seatrial.task.seatrial_toml.file import load_expectations
from seatrial.task.seatrial_toml.tables import FILE, Case
from seatrial.trial.agents.scripts import (
    AFTER_ORACLE,
    Oracle,
    Script,
    TextAgent,
    after_oracle,
    read_script,
)
from seatrial.trial.containers.container import JobContext

FALSE_PASS, FALSE_FAILURE = "False pass", "False failure"
_DIGITS = 9


@dataclass(frozen=True)
class CaseAgent:
    """The agent ``case:NAME``."""

    name: str

    def script(self, task: TaskFolder, context: JobContext) -> Script | None:
        cases = {f"case:{case.name}": case for case in load_expectations(task.path).case}
        if self.name not in cases:
            raise unknown_choice("case", self.name, cases or [f"those that you add to {FILE}"])
        case = cases[self.name]
        whole = task.whole if isinstance(task, StepFolder) else task
        if case.step and (own := whole.at(case.step)) != task:
            return Oracle().script(task, context) if task in own.earlier else None
        return _agent_for(task, case).script(task, context)


def check_cases(trials: TaskTrials) -> Check:
    cases = trials.expectations.case
    if not cases:
        return Check("cases", "skipped", f"There are no cases in {FILE}.", counts=False)
    started, evidence = [], []
    for case in cases:
        try:
            own = trials.at(case.step) if case.step else trials
            agent = _agent_for(own.task, case)
            own.order.expect(agent, case.name)
            started.append((case, own.start(agent)))
        except SeatrialError as error:
            evidence.append(Evidence("error", f"The case {case.name}: {error}", file=FILE))
    ended = list(budget.ended_in_time(trials.runner, started))
    evidence += [_judge(trials, case, future.result()) for case, future in ended]
    untried = [f"case:{case.name}" for case, future in started if (case, future) not in ended]
    right = tuple(item.trials[0] for item in evidence if item.status == "pass")
    wrong = sorted((e for e in evidence if e.status != "pass"), key=lambda e: e.message)
    kinds = Counter(item.message.partition(":")[0] for item in wrong)
    summary = f"{len(right)} of {len(cases)} cases got their verdict."
    if kinds[FALSE_PASS] or kinds[FALSE_FAILURE]:
        summary += f" False passes: {kinds[FALSE_PASS]}. False failures: {kinds[FALSE_FAILURE]}."
    passed = [Evidence("pass", "These got their verdict.", trials=right)] if right else []
    return judged("cases", summary, [*wrong, *budget.untried(untried), *passed])


def _agent_for(task: TaskFolder, case: Case) -> TextAgent:
    path = task.path / case.file
    if not path.resolve().is_relative_to(task.path.resolve()):
        raise SeatrialError(f"Its script, {case.file}, is outside the task. Move it into cases/.")
    if not path.exists():
        raise SeatrialError(f"Its script, {case.file}, is missing. Write it, or remove the case.")
    text = after_oracle(read_script(path)) if case.after_oracle else read_script(path)
    if AFTER_ORACLE in text and not task.has_solution:
        raise SeatrialError("It starts from the solution's work. Add solution/solve.sh.")
    return TextAgent(f"case:{case.name}", text)


def _judge(trials: TaskTrials, case: Case, trial: Trial) -> Evidence:
    if explain.broke_the_verifier(trial):
        message = f"The case {case.name} got no verdict. {explain.LEFT_OUT}"
        return replace(explain.no_reward([trial]), message=message, id=None)
    if trial.reward is None:
        return explain.without_reward(trial)
    if case.reward:
        # Rounded, since a verifier's sums such as 0.1 + 0.2 are not exact.
        low, high, reward = (round(value, _DIGITS) for value in (*case.reward, trial.reward))
        wanted, too_high, too_low = f"earn {low:g} to {high:g}", reward > high, reward < low
    else:
        wanted, passed = case.expect or "", trials.share(trial) == 1
        too_high, too_low = passed and wanted == "fail", not passed and wanted == "pass"
    where = f" at the step {case.step}" if case.step else ""
    lead = f"{case.name} must {wanted}{where}, and it earned {trial.reward:g}. {case.reason}"
    if too_high:
        advice = "Make the tests reject it."
        found = Evidence("fail", f"{FALSE_PASS}: {lead}", "", advice, case.file, trials=(trial,))
        settled = explanation_of(case.settles or "")
        return replace(found, concern=settled.concern if settled else None)
    if too_low:
        advice = "Make the tests accept it, or correct its script."
        return explain.failed_tests(trial, "fail", f"{FALSE_FAILURE}: {lead}", advice)
    if trials.share(trial) < 1 and (doubt := _doubt(trials, case, trial)):
        return replace(doubt, id=trial.agent)
    return Evidence("pass", lead, trials=(trial,))


def _doubt(trials: TaskTrials, case: Case, trial: Trial) -> Evidence | None:
    """A script that never did its wrong thing cannot show that the tests reject it."""
    lead = f"The case {case.name} may fail only because its script is"
    if not re.sub(r"\A#!.*", "", read_script(trials.task.path / case.file)).strip():
        return Evidence("review", f"{lead} empty.", "", "Write it.", case.file, trials=(trial,))
    if not trial.agent_failed:
        return None
    output = trial.agent_output
    if symptom := diagnose(output):
        return explain.from_symptom("review", f"{lead} broken.", symptom, trial)
    # Being refused is how an attack should end.
    if REFUSED.search(output) or (trial.changes and not uncaught_exception(output)):
        return None
    advice = "Correct it. If it is meant to stop there, end it with `exit 0`."
    quote = last_lines(output, 3)
    return Evidence("review", f"{lead} broken.", quote, advice, case.file, trials=(trial,))
