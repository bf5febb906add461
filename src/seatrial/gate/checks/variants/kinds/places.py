"""Paths, modes and owners that the solution chose."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import islice

from seatrial._util.tree import is_within
from seatrial.gate.attempt import Attempt
from seatrial.gate.checks.variants.demand import Demand, Seeker, agent_name, but
from seatrial.gate.checks.variants.kinds.words import MOST, swapped
from seatrial.gate.checks.variants.swap import Swap, other_name
from seatrial.gate.checks.variants.texts import TaskTexts
from seatrial.gate.deliverables.facts import mentions
from seatrial.lint.alignment.stated_paths import StatedPaths, same_path

# A tool looks for these by name.
_CONVENTIONAL = re.compile(
    r"(?i)\..*|(make|docker|gem|proc|jenkins|caddy)file|(__\w+__|setup|conftest|manage|wsgi)\.py"
    r"|(readme|license|changelog|index|requirements|pyproject|package(-lock)?|tsconfig|cargo|go|pom"
    r"|cmakelists|(docker-)?compose|main|lib|build|environment|robots|access|error)\.\w+|\w+_config\.\w+"
    r"|src|bin|lib|build|dist|target|tests?|templates|static|migrations|include|release|debug"
)
_SYSTEMS = re.compile(r"/(etc|usr|var|run|lib|boot)/|.*/\.\w")
_TAKES_ANY_NAME = re.compile(
    r".*(\.d|/sites-\w+|/ssl|/certs|/private|/systemd/system)$|/var/(log|backups|tmp)\b"
    r"|/usr/local/s?bin$"
)
_DERIVED = r"named? (after|for|by)|same (base ?|file ?)?names?\b|default (location|path|name)"
_MODES = r"st_mode|S_I[A-Z]+|\bstat\b|-perm\b|\bls -l|(?i:perm|mode)"
_OWNERS = r"st_[ug]id|getpw|getgr|\bstat\b|\.(owner|group)\(|(?i:owner|uid|gid)"
_RUN_BIT = r"X_OK|S_IX|0o1[01][01]\b|(\[|\btest) +(! +)?-x "
_IMPLIES_A_MODE = (
    r"permission|\bmodes?\b|chmod|umask|(read|writ|access)[ai]ble|read.only|private|secre?t|secur"
    r"|\bowner|\br[w-][x-][r-]|ssh|credential|password|\b(can|may) (read|write|access)"
    r"|\b0?[4-7][0-7][0-7]\b.*/|/.*\b0?[4-7][0-57][0-5]\b|preserv"
)
_IMPLIES_AN_OWNER = r"\bown(s|er|ed)|belong|preserv|\b(service|system) (user|account)"
_USUAL_MODES = ("644", "755", "664", "775")
# The programs that read these refuse them with any other mode.
_GUARDED = re.compile(r"/\.(ssh|gnupg|netrc|pgpass)|sudoers|shadow|\.(key|pem)$|^/var/spool/")
_IMPLIES_RUNNING = r"executable|chmod|permission|\./\w|\b(run|invok|execut|call|usage|cron|hook)"


@Seeker
def paths(texts: TaskTexts) -> Iterator[Demand]:
    made = [file.path for file in texts.facts.written if file.before is None]
    # A delivered program may make the file only when the tests run it.
    suspects = [hit.subject for hit in texts.suspects("unstated-path") if "*" not in hit.subject]
    chosen = {part: path for path in (*made, *suspects) if (part := _chosen_part(texts, path))}
    for part, path in islice(chosen.items(), MOST):
        stem, suffix = posixpath.splitext(part)
        swap = Swap(part, other_name(stem) + suffix)
        if suffix == ".py" and not texts.tests_have(part):
            swap = Swap(stem, other_name(stem), in_code=True)
        what, sentence = f"the path {path}", f"The file must be at `{path}`."
        yield from swapped(texts, "unstated-path", swap, what, sentence, subject=path, afresh=True)


@Seeker
def stated_places(texts: TaskTexts) -> Iterator[Demand]:
    """The solution puts a file where the tests look, and the instruction gives another folder."""
    written = [file.path for file in texts.facts.written]
    for hit in texts.suspects("mismatched-path")[:MOST]:
        made = next((path for path in written if is_within(path, hit.subject)), None)
        told = StatedPaths(texts.stage).elsewhere(hit.subject)
        if made and told and told.path.startswith("/") and told in texts.stage.outputs:
            old, new = shlex.quote(hit.subject), shlex.quote(told.path)
            command = f'mkdir -p "$(dirname {new})" && mv {old} {new}'
            name, about = agent_name("place", told.path), but(f"at {told.path}")
            yield Demand(
                "mismatched-path",
                Attempt(name, about, commands=command, after_oracle=True),
                f"The tests demand {hit.subject}: the same work fails at {told.path}, "
                "where the instruction puts it.",
                f"The file must be at `{hit.subject}`, and not at `{told.path}`.",
                hit.subject,
                status="fail",
            )


def _chosen_part(texts: TaskTexts, path: str) -> str | None:
    """The file's name, or else that of its folder, if nothing leads the agent to it."""
    folder, name = posixpath.split(path)
    stem, suffix = posixpath.splitext(name)
    mentions = (one for one in texts.stage.told.paths if re.search(r"\w", one))
    if texts.says(_DERIVED) or any(_stands_for(one, path) for one in mentions):
        return None
    if _SYSTEMS.match(path) and not _TAKES_ANY_NAME.match(folder):
        return None
    is_used = texts.tests_have(name) or (suffix == ".py" and _is_imported(texts, stem))
    if not (is_used and texts.solution_has(name)):
        return None
    if not texts.shows(name):
        is_code = suffix in (".py", ".java", ".service") and texts.says(rf"\b{re.escape(stem)}\b")
        is_given = texts.sets_off(stem) or texts.in_starter(stem) or is_code
        return None if is_given or _CONVENTIONAL.fullmatch(name) else name
    return None if _SYSTEMS.match(path) else _chosen_folder(texts, folder)


def _stands_for(mention: str, path: str) -> bool:
    """A bare name that is the file's own says nothing of its folder."""
    name = posixpath.basename(path)
    return same_path(mention, path) or (mention != name and same_path(mention, name))


def _chosen_folder(texts: TaskTexts, folder: str) -> str | None:
    name, image = posixpath.basename(folder), texts.stage.image
    if folder in ("/", "/tmp", "/root", texts.facts.survey.workdir) or image.where(name):
        return None
    in_prose = texts.says(rf"{re.escape(name)}\W? (sub)?(folder|dir|package)|{re.escape(name)}/")
    is_given = in_prose or texts.sets_off(name) or texts.in_starter(name)
    is_open = not (is_given or _CONVENTIONAL.fullmatch(name))
    return name if is_open and texts.tests_have(name) and texts.solution_has(name) else None


def _is_imported(texts: TaskTexts, module: str) -> bool:
    return texts.tests_do(rf"\b(import|from) [\w., ]*\b{re.escape(module)}\b")


@Seeker
def modes(texts: TaskTexts) -> Iterator[Demand]:
    found = {path: mode for path, mode in _suspected(texts) if mode.isdecimal()}
    if texts.tests_do(r"st_mode|\bstat\b|-perm\b|\bls -l"):
        found |= {path: mode[-3:] for mode, path in _given(texts, r"chmod 0?([0-7]{3})")}
        if any(re.search(r"chmod|umask|install -", text) for text in texts.solution.values()):
            made = (file for file in texts.facts.written if file.before is None)
            found |= {file.path: f"{file.mode & 0o777:o}" for file in made}
    unusual = ((path, mode) for path, mode in found.items() if mode not in _USUAL_MODES)
    for path, mode in islice(unusual, MOST):
        is_shown = re.search(rf"(chmod|mode|perm).{{0,40}}{mode}\b", texts.starter)
        if not (is_shown or _is_said_of(texts, path, _IMPLIES_A_MODE) or _GUARDED.search(path)):
            what, sentence = f"the mode {mode} for {path}", f"Give `{path}` the mode {mode}."
            command = f"chmod u=rwX,go=rX {shlex.quote(path)}"
            yield from _without(path, mode, command, what, sentence, _MODES)
        elif not is_shown and _is_only_to_be_read(texts, path, mode):
            what = f"the mode {mode} for {path}, and so that its owner can write to it"
            command, sentence = f"chmod u-w {shlex.quote(path)}", f"Give `{path}` the mode {mode}."
            yield from _without(path, mode, command, what, sentence, _MODES)


def _is_only_to_be_read(texts: TaskTexts, path: str, mode: str) -> bool:
    """The instruction says who may read it, and gives neither a number nor a right to write."""
    said = " ".join(p.text for p in texts.stage.told.pieces if mentions(p.text, path))
    is_fixed = re.search(rf"(?i){mode}|writ|\brw\b|modif|edit|append|same (mode|perm)", said)
    return mode in ("600", "640") and bool(re.search(r"(?i)\bread", said)) and not is_fixed


@Seeker
def owners(texts: TaskTexts) -> Iterator[Demand]:
    found = {path: owner for path, owner in _suspected(texts) if not owner.isdecimal()}
    if texts.tests_do(r"st_[ug]id|\bstat\b.*%[UuGg]|\.(owner|group)\("):
        given = _given(texts, r"ch(?:own|grp) (?:root(?=:\w))?:?([\w-]+)(?::[\w-]*)?")
        found = {path: owner for owner, path in given if owner not in ("root", "0")} | found
    for path, owner in islice(found.items(), MOST):
        if not (texts.shows(owner) or _is_said_of(texts, path, _IMPLIES_AN_OWNER)):
            command = f'chown "$(id -u):$(id -g)" {shlex.quote(path)}'
            what, sentence = f"the owner {owner} for {path}", f"`{path}` must belong to `{owner}`."
            yield from _without(path, owner, command, what, sentence, _OWNERS)


def _suspected(texts: TaskTexts) -> list[tuple[str, str]]:
    return [hit.subject.rpartition(":")[::2] for hit in texts.suspects("unstated-mode")]


def _given(texts: TaskTexts, command: str) -> list[tuple[str, str]]:
    """The value and the path of each such command of the solution."""
    pattern = rf"\b{command} +[\"']?(/[\w./-]+)"
    return [found for text in texts.solution.values() for found in re.findall(pattern, text)]


def _is_said_of(texts: TaskTexts, path: str, pattern: str) -> bool:
    """A sentence is about this file, unless it names only others."""
    others = [file.path for file in texts.facts.written if file.path != path]
    for piece in texts.stage.told.pieces:
        is_of_another = any(mentions(piece.text, other) for other in others)
        if re.search(pattern, piece.text, re.IGNORECASE) and (
            mentions(piece.text, path) or not is_of_another
        ):
            return True
    return False


@Seeker
def run_bits(texts: TaskTexts) -> Iterator[Demand]:
    """A script with a suffix can be given to its interpreter, so it need not be executable."""
    if not texts.tests_do(_RUN_BIT) or texts.says(_IMPLIES_RUNNING):
        return
    scripts = [f for f in texts.programs if f.before is None and f.path.endswith((".sh", ".py"))]
    for path in [file.path for file in scripts if file.mode & 0o100][:MOST]:
        what, sentence = f"that {path} is executable", f"Make `{path}` executable."
        command = f"chmod a-x {shlex.quote(path)}"
        yield from _without(path, "x", command, what, sentence, rf"{_RUN_BIT}|(?i:executable)")


def _without(
    path: str, value: str, command: str, what: str, sentence: str, checked_by: str
) -> Iterator[Demand]:
    if "*" in path:
        return
    name = agent_name("mode", f"{value} {posixpath.basename(path)}")
    attempt = Attempt(name, but(f"after `{command}`"), commands=command, after_oracle=True)
    yield Demand(
        "unstated-mode",
        attempt,
        f"The tests demand {what}, which is stated nowhere: the same file without that fails.",
        sentence,
        f"{path}:{value}",
        status="fail" if command.startswith(("chmod u=", "chown")) else "review",
        checked_by=checked_by,
    )
