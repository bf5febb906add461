"""From a commit to a task, which is written whole or not at all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute, read_text, short_path
from seatrial.cache.owner import scratch_folder
from seatrial.commits import instruction, node, python
from seatrial.commits.change import Change
from seatrial.commits.layout import Layout
from seatrial.commits.recipe import Choices, Probe, Recipe, UnfitError, filled, given_recipe
from seatrial.commits.repository import read_commit, top_of
from seatrial.commits.trials import Sets, Trials
from seatrial.jobs.runner import Watcher
from seatrial.lint.new_task import conform
from seatrial.settings import Settings
from seatrial.task.scaffold import plain_name, require_room, write_task

_WHOLE_SUITE_SECONDS, _LAST_CHANCE_SECONDS = 30, 600
_NEXT = "Nothing was written. Choose another commit, or give --image, --install or --test."
_ONLINE = (
    "An agent with a network could fetch a later release. "
    'To prevent that, set network_mode = "no-network" under [agent].'
)


@dataclass(frozen=True)
class MadeTask:
    path: Path
    fail_to_pass: Sequence[str]
    pass_to_pass: Sequence[str]
    notes: Sequence[str]

    @property
    def lines(self) -> list[str]:
        made = (
            f"Made {short_path(self.path)}. The fix turns {len(self.fail_to_pass)} of its tests "
            f"from failing to passing, and {len(self.pass_to_pass)} more must keep passing."
        )
        return [made, *(f"  {note}" for note in self.notes)]


def from_commit(
    path: Path, repo: Path, ref: str, choices: Choices, settings: Settings, watcher: Watcher
) -> MadeTask:
    require_room(
        path, ["task.toml", "README.md", "instruction.md", "environment", "solution", "tests"]
    )
    change = Change(read_commit(top_of(repo), ref))
    change.require_both()
    told = read_text(choices.instruction) if choices.instruction else instruction.draft(change)
    recipe = _recipe(change, choices)
    start = Layout(plain_name(absolute(path).name), change, recipe, told, recipe.files)
    with scratch_folder(settings.cache_dir) as scratch:
        layout, sets = _first_that_fits(start, Trials(scratch, settings, watcher))
    notes = [*instruction.cautions(change, told), *change.commit.notes, *sets.notes, _ONLINE]
    if not choices.instruction:
        notes.insert(0, "The instruction is the commit's message. Say what is wanted, and not how.")
    required = [*sets.fail_to_pass, *sets.pass_to_pass]
    layout = replace(layout, required=required, seconds=sets.seconds)
    write_task(path, layout.entries({"README.md": _readme(change, sets, notes)}))
    return MadeTask(path, sets.fail_to_pass, sets.pass_to_pass, [*notes, *conform(path)])


def _recipe(change: Change, choices: Choices) -> Recipe:
    commit = change.commit
    if python.is_python(change):
        images = [choices.image] if choices.image else python.python_images(commit)
        image, recipe = images[0], python.python_recipe(change, images)
    elif node.is_node(change):
        image = choices.image or node.node_image(commit)
        recipe = node.node_recipe(change, image, choices.test)
    elif choices.image and choices.test:
        return given_recipe(choices, choices.image)
    else:
        raise SeatrialError(
            "This is neither a Python project nor a Node one. Give the --image to start from, the "
            "--test command, and any --install command."
        )
    if choices.install:
        recipe = replace(recipe, files=given_recipe(choices, image).files, probes=())
    return replace(recipe, commands=[choices.test]) if choices.test else recipe


def _first_that_fits(start: Layout, trials: Trials) -> tuple[Layout, Sets]:
    failures: list[UnfitError] = []
    for layout, notes in _layouts(start, trials, failures):
        try:
            sets = trials.sets(layout)
            return layout, replace(sets, notes=[*notes, *sets.notes])
        except UnfitError as error:
            failures.append(error)
            if error.is_final:
                break
    raise SeatrialError(f"{_why(failures)}\n{_NEXT}")


def _why(failures: Sequence[UnfitError]) -> str:
    """There is one failure for each way of installing, and the first is with today's versions."""
    if failures[-1].is_final:
        return str(failures[-1])
    today, *older = map(str, failures)
    if older and older[0].partition("\n")[0] != today.partition("\n")[0]:
        return f"{today}\nWith the dependencies of the commit's day: {older[0]}"
    return today


def _layouts(
    start: Layout, trials: Trials, failures: list[UnfitError]
) -> Iterator[tuple[Layout, list[str]]]:
    probes: Sequence[Probe | None] = start.recipe.probes
    for probe in probes or [None]:
        try:
            files = trials.pins(start, probe) if probe else start.environment
        except UnfitError as error:
            failures.append(error)
            continue
        notes = [probe.note] if probe and probe.note else []
        *wider, last = start.recipe.commands
        for command in wider:
            yield (
                replace(start, environment=files, command=command, seconds=_WHOLE_SUITE_SECONDS),
                notes,
            )
        if wider:
            failures.pop()  # The narrower run says it better.
            notes = [
                *notes,
                "Only the changed test files run, as the whole suite was slow or broken.",
            ]
        yield replace(start, environment=files, command=last, seconds=_LAST_CHANCE_SECONDS), notes


def _readme(change: Change, sets: Sets, notes: Sequence[str]) -> bytes:
    return filled(
        "README.md.in",
        commit=change.commit.id,
        fixed=str(len(sets.fail_to_pass)),
        kept=str(len(sets.pass_to_pass)),
        notes="".join(f"- {note}\n" for note in notes),
    )
