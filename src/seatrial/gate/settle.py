"""Settling a finding: accepting it with a reason, or saving it as a case."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial._util.files import absolute, read_text, short_path
from seatrial.gate.explanations import without_step
from seatrial.gate.history import read_history, read_proofs
from seatrial.gate.results import Evidence
from seatrial.gate.witnesses import questions
from seatrial.lint.dismissals import required_rules
from seatrial.lint.run import lint_task
from seatrial.results.records import AGENT_SCRIPT_FILE
from seatrial.results.trial_folder import read_trial
from seatrial.settings import Settings
from seatrial.task import seatrial_toml
from seatrial.task.edits import Edit
from seatrial.task.seatrial_toml.file import files_above, load_requirements
from seatrial.task.seatrial_toml.tables import Accepted, Case, Selection
from seatrial.trial.agents.scripts import read_script

_EMPTIED = re.compile(r"^ *\[\[ *accept *\]\].*\n\n*(?=(?:\s*#.*\n)*\s*(?:\[|\Z))", re.MULTILINE)


def accept(
    task_path: Path, finding: str, reason: str, settings: Settings, *, folder: Path | None = None
) -> list[Edit]:
    """The edit that accepts a finding for a task, or for every task below ``folder``."""
    # What is merged into a finding, and so its ID, depends on the rules that are chosen.
    lints = [
        lint_task(task_path, rules, matrix=False) for rules in (None, Selection(select=["ALL"]))
    ]
    linted = [item for lint in lints for item in (*lint.findings, *lint.accepted)]
    checked = read_proofs(task_path, settings).findings
    known = [*checked, *map(without_step, checked)]
    known += [
        name for item in linted for one in (item, *item.merged) for name in (one.id, one.rule)
    ]
    if finding not in known:
        advice = "" if checked else f"Run `seatrial check {short_path(task_path)}` first."
        raise unknown_choice("finding", finding, dict.fromkeys(known), advice)
    above = [path.resolve() for path in seatrial_toml.folders_above(task_path)]
    if folder and folder.resolve() not in above:
        raise SeatrialError(f"{folder} is not above the task in its repository. Name one that is.")
    file = (folder or task_path) / seatrial_toml.FILE
    _require_authority(task_path, finding, file)
    if seatrial_toml.read_expectations(file).reason_for(finding):
        raise SeatrialError(f"{short_path(file)} already accepts {finding}. Edit its reason there.")
    # The parts of a merged finding stay accepted when one of them is mended.
    parts = dict.fromkeys(part.id for item in linted if item.id == finding for part in item.merged)
    names = list(parts) or _members(task_path, finding, settings)
    tables = [_validated(Accepted, finding=name, reason=reason) for name in names]
    return [_appended(file, "accept", *tables)]


def take_back(task_path: Path, finding: Evidence) -> Edit:
    """The edit that removes whatever accepts a finding in the task's own ``seatrial.toml``."""
    suspects = [one.suspect for one in finding.settles]
    ids = [finding.id or "", *finding.mutants, *suspects]
    names = {form for name in ids for form in (name, without_step(name))}
    names |= {re.split("[:+]", name)[0] for name in names}  # A rule's name accepts all it finds.
    file = task_path / seatrial_toml.FILE
    if _accepts(file, names):
        return _without_accepted(file, names)
    if shared := next((above for above in files_above(task_path) if _accepts(above, names)), None):
        raise SeatrialError(
            f"{short_path(shared)} accepts {finding.id} for every task below it. Remove it there."
        )
    raise SeatrialError(
        f"No [[accept]] names {finding.id}. A case or an ignored rule in {seatrial_toml.FILE}, "
        f"or a `seatrial:` comment in {finding.file or 'the task'}, settles it. Remove that."
    )


def _accepts(file: Path, names: Collection[str]) -> bool:
    return any(map(seatrial_toml.read_expectations(file).reason_for, names))


def _require_authority(task_path: Path, finding: str, file: Path) -> None:
    required = required_rules(load_requirements(absolute(task_path)))
    rules = required.get(finding.partition(":")[0].partition("+")[0])
    if rules and not rules.parent.resolve().is_relative_to(file.parent.resolve()):
        raise SeatrialError(
            f"{short_path(rules)} requires this of every task, so a task cannot accept it. "
            "Mend it, or ask whoever keeps that file."
        )


def answer(task_path: Path, question: str, allowed: bool, settings: Settings) -> tuple[Edit, str]:
    """The edit that stores an answer, and after a yes the sentence for the instruction."""
    question, asked = without_step(question), questions.asked(task_path, settings)
    if question not in asked and (asked or not questions.is_a_question(question)):
        advice = "" if asked else f"Run `seatrial strengthen {short_path(task_path)}` first."
        raise unknown_choice("question", question, asked, advice)
    file = task_path / seatrial_toml.FILE
    if any(one.question == question for one in seatrial_toml.read_expectations(file).answer):
        raise SeatrialError(f"{short_path(file)} already answers {question}. Edit it there.")
    edit = _appended(file, "answer", {"question": question, "allowed": allowed})
    return edit, asked.get(question, "") if allowed else ""


def _members(task_path: Path, finding: str, settings: Settings) -> list[str]:
    """Near misses that share a finding are each accepted, since how they are grouped may change."""
    history, step = read_history(task_path, settings), finding.removesuffix(without_step(finding))
    checks = (*history.gate.checks, *history.earlier.values()) if history else ()
    for item in (item for check in checks for item in check.evidence):
        if item.mutants and finding in (item.id, without_step(item.id or "")):
            return [f"{step}{name}" for name in item.mutants]
    return [finding]


def save_case(task_path: Path, source: str, settings: Settings, **fields: Any) -> list[Edit]:
    """The edits that save a case, from a finding, an agent, a trial's folder or a script."""
    if (fields.get("expect") is None) == (fields.get("reward") is None):
        raise SeatrialError(
            "A case needs one verdict: give either expect (pass or fail) or reward."
        )
    found = read_proofs(task_path, settings)
    path = Path({**found.trials, **found.findings}.get(source, source.removeprefix("script:")))
    script, fields["step"] = _script_in(path) if path.is_dir() else (path, fields.get("step"))
    if not script.is_file() and (path.is_dir() or source in found.findings):
        raise SeatrialError(
            f"{source} has no script to save. Name a script, or a trial of one from a new check."
        )
    if not script.is_file():
        what = "finding, trial or script"
        if found.findings:
            raise unknown_choice(what, source, list(found.findings))
        advice = f"Run `seatrial check {short_path(task_path)}` first."
        raise SeatrialError(f"There is no {what} {source!r}. {advice}")
    default = Path(source).stem if Path(source).exists() else source
    fields["name"] = fields.get("name") or re.sub(r"[^\w.-]+", "-", default).strip("-.")
    fields["settles"] = source if source in found.findings else None
    table = _validated(Case, **fields)
    file, target = task_path / seatrial_toml.FILE, task_path / f"cases/{table['name']}.sh"
    taken = {case.name: case for case in seatrial_toml.read_expectations(file).case}
    is_saved = taken.get(table["name"]) == Case(**table) and target.is_file()
    if is_saved and read_script(target) == read_script(script):
        return []  # As when a cell is run again.
    if table["name"] in taken or (target.exists() and not target.samefile(script)):
        raise SeatrialError(f"There is already a case {table['name']}. Choose another name.")
    copy = [] if target.exists() else [Edit.of(target, read_script(script).encode())]
    return [*copy, _appended(file, "case", table)]


def _script_in(folder: Path) -> tuple[Path, str | None]:
    """A trial's script, and the one step that it tried. One for each step makes no case."""
    step, files = None, [folder / "agent" / AGENT_SCRIPT_FILE]
    with suppress(SeatrialError, OSError):
        trial = read_trial(folder)
        own = [part.path / "agent" / AGENT_SCRIPT_FILE for part in trial.parts]
        is_one_script = len({file.read_bytes() for file in own}) == 1
        if is_one_script and not (trial.steps and trial.agent.startswith("cheat:")):
            step, files = trial.step, own
    return files[0], step


def _validated(model: type[Accepted | Case], **fields: Any) -> dict[str, Any]:
    # Only TOML 1.1 has the escapes that tomlkit writes for some control characters.
    fields["reason"] = re.sub(r"[\x00-\x1f\x7f]+", " ", fields["reason"])
    try:
        return model(**fields).model_dump(mode="json", exclude_defaults=True)
    except ValidationError as error:
        raise SeatrialError(seatrial_toml.describe_invalid(error)) from error


def _appended(file: Path, name: str, *tables: dict[str, Any]) -> Edit:
    import tomlkit

    text = read_text(file) if file.exists() else f"version = {seatrial_toml.FORMAT_VERSION}\n"
    document = tomlkit.parse(text)
    if name in document and not isinstance(document[name], tomlkit.items.AoT):
        document[name].extend(tables)  # It is written as an inline list.
        text = tomlkit.dumps(document)
    else:
        for table in tables:
            text = f"{text.rstrip()}\n\n[[{name}]]\n{tomlkit.dumps(table)}".lstrip("\n")
    return _rewritten(file, text)


def _without_accepted(file: Path, names: Collection[str]) -> Edit:
    import tomlkit

    document = tomlkit.parse(read_text(file))
    tables: Any = document["accept"]
    for number in reversed(range(len(tables))):
        if tables[number]["finding"] not in names:
            continue
        if isinstance(tables, tomlkit.items.AoT):
            # tomlkit holds the comments that precede the next table in this one, so it is emptied.
            tables[number].clear()
        else:
            del tables[number]
    text = _EMPTIED.sub("", tomlkit.dumps(document))
    return _rewritten(file, f"{text.rstrip()}\n")


def _rewritten(file: Path, text: str) -> Edit:
    uses_crlf = file.exists() and b"\r\n" in file.read_bytes()
    return Edit.of(file, (text.replace("\n", "\r\n") if uses_crlf else text).encode())
