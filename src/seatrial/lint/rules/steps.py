"""Rules about the steps of a multi-step task."""

from collections.abc import Iterator

from seatrial.lint.facts.sources import Place
from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import Severity
from seatrial.lint.rule import Hit, rule
from seatrial.task.config_file import FILE


@rule("format", "warning")
def unused_step_file(stage: Stage) -> Iterator[Hit]:
    """A step's file lies where Harbor never looks.

    A folder in `steps/` runs only if `[[steps]]` names it, and `setup.sh` only if it is in the
    step's `workdir/`. A task with steps has no instruction of its own.

    Bad `task.toml`:

        [[steps]]
        name = "total"

    Good `instruction.md`, missing.
    """
    config, names = stage.task.config, stage.sources.sizes
    if stage.config_problems is not None or stage.previous:
        return
    listed = {step.name for step in config.steps}
    if listed and "instruction.md" in names:
        message = "The task has steps, so no agent is given this file."
        advice = "Move what the agent must know into each step's instruction.md."
        yield Hit(Place("instruction.md"), "", message, advice)
    for name in names:
        match name.split("/"):
            case ["steps", step, "instruction.md"] if step not in listed:
                message = f"No [[steps]] entry is named {step}, so this step never runs."
                yield Hit(Place(name), "", message, f"Add it to {FILE}, or remove it.")
            case ["steps", step, "setup.sh"] if step in listed:
                advice = f"Move it to steps/{step}/workdir/setup.sh."
                yield Hit(Place(name), "", "Harbor never runs this script.", advice)


@rule("format", "warning")
def step_timeout_not_inherited(stage: Stage) -> Iterator[Hit]:
    """A step's verifier does not get the task's `[verifier].timeout_sec`.

    It gets 600 s unless the step sets its own. It is a note if that is longer than the task's.

    Bad `task.toml`:

        [verifier]
        timeout_sec = 1800

        [[steps]]
        name = "total"

    Good `task.toml`:

        [[steps]]
        name = "total"
        verifier.timeout_sec = 1800
    """
    config = stage.task.config
    unset = [step for step in config.steps if "timeout_sec" not in step.verifier.model_fields_set]
    wanted = config.verifier.timeout_sec
    if unset and wanted != (given := unset[0].verifier.timeout_sec):
        names = ", ".join(step.name for step in unset)
        message = f"These steps' verifiers get {given:g} s, and not {wanted:g} s: {names}."
        severity: Severity = "warning" if wanted > given else "note"
        place = stage.place_of("verifier", "timeout_sec")
        yield Hit(place, "", message, "Set verifier.timeout_sec in each [[steps]] entry.", severity)


@rule("verifier", "note")
def early_stop_raises_mean(stage: Stage) -> Iterator[Hit]:
    """A `min_reward` can end the trial early, and the mean then leaves out the later steps.

    An agent that stops at 0.9 in the first of two steps gets 0.9. One that gets 1 and then fails
    the second gets 0.5. This is a note because `seatrial check` shows what giving up earns.

    Bad `task.toml`:

        [[steps]]
        name = "total"
        min_reward = 1

        [[steps]]
        name = "chart"

    Good `task.toml`:

        [[steps]]
        name = "total"

        [[steps]]
        name = "chart"
    """
    config = stage.task.config
    gated = [place for place, step in enumerate(config.steps[:-1]) if step.min_reward]
    if gated and config.multi_step_reward_strategy != "final":
        name = config.steps[gated[0]].name
        message = (
            f"If the trial stops at {name}, the later steps are left out of the mean, not zeros."
        )
        advice = "Drop min_reward, or make sure that a step which misses it earns 0."
        yield Hit(stage.place_of("steps", gated[0], "min_reward"), "", message, advice)
