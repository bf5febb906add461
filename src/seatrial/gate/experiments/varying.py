"""Deliverables that differ from run to run, as those do that hold a key, an ID or the time."""

import re
import shlex
from contextlib import suppress

from seatrial.engines.protocol import TimedOutError
from seatrial.gate.deliverables import container_files
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.formats import as_text
from seatrial.gate.trials import TaskTrials
from seatrial.trial.agents.scripts import Oracle
from seatrial.trial.containers.container import BETWEEN_PHASES_SECONDS
from seatrial.trial.step_start import agents_container

_WORD = "[A-Za-z0-9+/_.-]+"


def seen_to_vary(trials: TaskTrials) -> dict[str, bytes]:
    """By the small files that the oracle's trial has kept, which costs no container."""
    folder, found = trials.oracle().parts[-1].path / "changes", {}
    for file in trials.facts().written:
        with suppress(OSError):
            found[file.path] = (folder / file.path.lstrip("/")).read_bytes()
    return _unlike(trials.facts(), found)


def found_to_vary(trials: TaskTrials) -> dict[str, bytes]:
    """By another run of the solution."""
    context, task = trials.runner.context, trials.task
    paths = [file.path for file in trials.facts().written if not file.excerpt]

    def work() -> dict[str, bytes]:
        with agents_container(context, task, []) as container:
            script = Oracle().script(task, context)
            with suppress(TimedOutError):
                script.run(container, task, context.variables.fill(script.env, []))
            container.let_stragglers_run(BETWEEN_PHASES_SECONDS)
            return {
                p: e.data for p, e in container_files.read_whole(container, paths, "root").items()
            }

    found = trials.remembered("second-run", paths, work)
    return _unlike(trials.facts(), {path: found.get(path, b"") for path in paths})


def write_keeping(path: str, first: bytes, second: bytes, new: bytes) -> str | None:
    """A command that writes ``new``, a change to ``first``, with this run's words where those vary.

    None unless the two runs' texts have the same shape.
    """
    texts = [as_text(data) for data in (first, second, new)]
    if None in texts:
        return None
    old, other = (re.findall(_WORD, text or "") for text in texts[:2])
    if len(old) != len(other):
        return None
    places = {word: n for n, word in enumerate(old) if word != other[n]}
    pieces, steady = [], ""
    for number, piece in enumerate(re.split(f"({_WORD})", texts[2] or "")):
        place = number // 2 if old[number // 2 : number // 2 + 1] == [piece] else places.get(piece)
        if number % 2 and place is not None and old[place] != other[place]:
            pieces += [_quoted(steady), f'"${{words[{place}]}}"']
            steady = ""
        else:
            steady += piece
    name = shlex.quote(path)
    return (
        f"mapfile -t words < <(LC_ALL=C grep -aoE '{_WORD}' {name})\n"
        f"((${{#words[@]}} == {len(old)})) || exit\n"
        f"printf %s {' '.join([*pieces, _quoted(steady)])} > {name}"
    )


def _quoted(text: str) -> str:
    """Reading a saved script makes its line endings LF."""
    return "$'\\r'".join(map(shlex.quote, text.split("\r")))


def _unlike(facts: TaskFacts, found: dict[str, bytes]) -> dict[str, bytes]:
    whole = (file for file in facts.written if not file.excerpt)
    return {f.path: found[f.path] for f in whole if found.get(f.path, f.after) != f.after}
