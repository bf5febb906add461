"""A task in the Python interface."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from seatrial._util.arguments import Names, StrPath, as_path, listed, split_names
from seatrial._util.deadline import deadline_after
from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute
from seatrial._util.plain_text import plain
from seatrial.agents import plan_job
from seatrial.api.job import Job
from seatrial.commits import make
from seatrial.commits.recipe import Choices
from seatrial.gate import Gate, settle
from seatrial.gate.history import tried_on
from seatrial.gate.matrix.measure import measured
from seatrial.gate.repairs.harden import harden
from seatrial.gate.repairs.loosen import Loosening, loosen
from seatrial.gate.repairs.repair import Repairing, repair
from seatrial.gate.repairs.result import Hardening
from seatrial.gate.request import CheckRequest
from seatrial.gate.strengthening.result import Strengthening
from seatrial.gate.strengthening.run import strengthen
from seatrial.gate.trials import GateOptions
from seatrial.lint import Lint
from seatrial.lint.fix import fix_edits
from seatrial.lint.new_task import conform
from seatrial.lint.opinions import with_opinions
from seatrial.lint.run import lint_task
from seatrial.notebook.costs import SpendingOutput
from seatrial.notebook.live import live_output
from seatrial.results import Trial
from seatrial.results.job_folder import pool_jobs
from seatrial.settings import load_settings
from seatrial.task import load_task
from seatrial.task.edits import Edit, Move, apply_edits
from seatrial.task.scaffold import DEFAULT_TEMPLATE, scaffold
from seatrial.task.seatrial_toml.tables import Selection
from seatrial.task.snapshots import Snapshots
from seatrial.views.jinja import error_view
from seatrial.views.task import task_view


@dataclass(frozen=True, init=False)
class Task:
    """A Harbor task folder. Its files are read afresh each time, so edit them and call again.

    Get one from `new` or `load`. ``Task(path)`` reads nothing, so it can lint and check a task
    that does not load. An option left as None comes from the settings.

    Args:
        path: The task's folder.
    """

    path: Path

    def __init__(self, path: StrPath) -> None:
        object.__setattr__(self, "path", absolute(as_path(path)))

    @property
    def name(self) -> str:
        return load_task(self.path).name

    @property
    def instruction(self) -> str:
        """The text that an agent is given."""
        return load_task(self.path).instruction

    def lint(
        self,
        *,
        select: Names = (),
        extend_select: Names = (),
        ignore: Names = (),
        fix: bool = False,
        model: str | None = None,
        base_url: str | None = None,
    ) -> Lint:
        """Read the task without running it: the findings, and the instruction beside the tests.

        Args:
            select: Only these rules or groups, or ``ALL``.
            extend_select: These rules or groups as well.
            ignore: Not these rules or groups.
            fix: Show and apply the safe fixes.
            model: Add this model's opinions, as notes.
            base_url: The model's OpenAI-compatible endpoint.
        """
        selection = Selection(
            select=split_names(select),
            extend_select=split_names(extend_select),
            ignore=split_names(ignore),
        )
        lint = lint_task(self.path, selection)
        if lint.error:
            raise SeatrialError(lint.error)
        if fix and (edits := fix_edits(self.path, lint.findings, print, then=selection)):
            _show_and_apply(edits)
            lint = lint_task(self.path, selection)
        if model:
            settings = load_settings(base_url=base_url)
            [lint] = with_opinions([lint], model, settings, SpendingOutput().show)
        tried = tried_on(self.path, load_settings())
        return replace(lint, matrices=measured(lint.matrices, tried))

    def run(
        self,
        agent: str = "oracle",
        *,
        k: int = 1,
        condition: Names = (),
        seed: int | None = None,
        base_url: str | None = None,
        max_steps: int | None = None,
        max_seconds: int | None = None,
        max_tokens: int | None = None,
        harbor_args: str | Sequence[str] = (),
        engine: str | None = None,
        scheduler: str | None = None,
        at_once: int | None = None,
        network: str | None = None,
        allow_env: Names | None = None,
        jobs_dir: StrPath | None = None,
    ) -> Job:
        """Give an agent some tries. A trial that goes wrong has an ``error``; it does not raise.

        Args:
            agent: ``oracle``, ``nop``, ``script:FILE``, ``cheat:NAME``, ``case:NAME``,
                ``step:NAME:AGENT``, ``model:NAME`` or ``harbor:NAME``.
            k: How many tries, under each condition.
            condition: Conditions in ``seatrial.toml``, or ``none``.
            seed: Give the tries ``SEATRIAL_SEED``, counting up from this.
            base_url: The model's OpenAI-compatible endpoint.
            max_steps: The most steps for a model.
            max_seconds: Stop a model after this long, before the task's timeout.
            max_tokens: The most tokens for one trial of a model.
            harbor_args: More for ``harbor run``, such as ``-m MODEL``.
            engine: ``auto``, ``docker``, ``local`` or ``inplace``.
            scheduler: The address of a Dask scheduler, whose workers then run the trials.
            at_once: How many trials run at once.
            network: ``none`` cuts off every phase, whatever the task asks for.
            allow_env: The host's variables that a task may have.
            jobs_dir: Where to put the job's folder.
        """
        settings = load_settings(
            engine=engine,
            scheduler=scheduler,
            at_once=at_once,
            network=network,
            allow_env=allow_env,
            jobs_dir=jobs_dir,
            base_url=base_url,
            max_steps=max_steps,
            max_seconds=max_seconds,
            max_tokens=max_tokens,
        )
        plan = plan_job(agent, k, listed(condition), seed, harbor_args)
        with live_output() as output, Snapshots(settings) as snapshots:
            job = Job._of(plan.run([self.path], snapshots, settings, output.show_job))
            output.finish(job)
        return job

    def check(
        self,
        *,
        quick: bool = False,
        only: Names = (),
        stress: bool = False,
        all_mutants: bool = False,
        fresh: bool = False,
        budget: str | float | None = None,
        cache: bool = True,
        model: str | None = None,
        base_url: str | None = None,
        engine: str | None = None,
        scheduler: str | None = None,
        at_once: int | None = None,
        network: str | None = None,
        allow_env: Names | None = None,
        jobs_dir: StrPath | None = None,
    ) -> Gate:
        """Find out whether the task's score can be believed, with trials as proof.

        Args:
            quick: Run only lint, one oracle trial and no-op.
            only: Run only these checks.
            stress: Also run the oracle under load and tighter limits.
            all_mutants: Try every near miss, not a sample.
            fresh: Take no shortcut: a new container for every attempt.
            budget: Do the most telling work that fits in this time, such as ``30s``, ``2m`` or a
                number of seconds. The rest is listed as not tried.
            cache: False runs every trial again.
            model: Also have this model try to cheat.
            base_url: The model's OpenAI-compatible endpoint.
            engine: ``auto``, ``docker``, ``local`` or ``inplace``.
            scheduler: The address of a Dask scheduler, whose workers then run the trials.
            at_once: How many trials run at once.
            network: ``none`` cuts off every phase, whatever the task asks for.
            allow_env: The host's variables that a task may have.
            jobs_dir: Where to put the job's folder.
        """
        settings = load_settings(
            engine=engine,
            scheduler=scheduler,
            at_once=at_once,
            network=network,
            allow_env=allow_env,
            jobs_dir=jobs_dir,
            base_url=base_url,
        )
        options = GateOptions(
            quick=quick,
            only=split_names(only),
            stress=stress,
            all_mutants=all_mutants,
            fresh=fresh,
            cache=cache,
            deadline=deadline_after(budget),
        )
        request = CheckRequest(settings=settings, options=options, model=model)
        with live_output() as output:
            [gate] = request.run([self.path], output.show_gates)
            output.finish(gate)
        return gate

    def harden(
        self,
        *,
        write: bool = False,
        only: Names = (),
        engine: str | None = None,
        at_once: int | None = None,
        network: str | None = None,
        allow_env: Names | None = None,
    ) -> Hardening:
        """Propose a patch for the holes that the gate finds, with the gate before and after.

        Args:
            write: Apply the patch, if the solution still passes.
            only: Run only these checks.
            engine: ``auto``, ``docker``, ``local`` or ``inplace``.
            at_once: How many trials run at once.
            network: ``none`` cuts off every phase, whatever the task asks for.
            allow_env: The host's variables that a task may have.
        """
        settings = load_settings(
            engine=engine, at_once=at_once, network=network, allow_env=allow_env
        )
        with live_output() as output:
            hardening = harden(
                self.path, settings, GateOptions(only=split_names(only)), output.show_gates
            )
            hardening = hardening.write() if write else hardening
            output.finish(hardening)
        return hardening

    def loosen(
        self,
        finding: str | None = None,
        *,
        state: bool = False,
        write: bool = False,
        engine: str | None = None,
        at_once: int | None = None,
        network: str | None = None,
        allow_env: Names | None = None,
    ) -> Loosening:
        """Propose a patch for tests that reject a right answer.

        Where no looser test is safe, it states the demand in the instruction.

        Args:
            finding: Repair only the one with this ID.
            state: Keep the tests, and add to the instruction.
            write: Apply the patch, if the solution still passes.
            engine: ``auto``, ``docker``, ``local`` or ``inplace``.
            at_once: How many trials run at once.
            network: ``none`` cuts off every phase, whatever the task asks for.
            allow_env: The host's variables that a task may have.
        """
        settings = load_settings(
            engine=engine, at_once=at_once, network=network, allow_env=allow_env
        )
        with live_output() as output:
            loosening = loosen(self.path, settings, output.show_gates, finding=finding, state=state)
            loosening = loosening.write() if write else loosening
            output.finish(loosening)
        return loosening

    def repair(
        self,
        *,
        write: bool = False,
        engine: str | None = None,
        at_once: int | None = None,
        network: str | None = None,
        allow_env: Names | None = None,
    ) -> Repairing:
        """Propose one patch with lint's fixes, `loosen`, `strengthen` and `harden`.

        Args:
            write: Apply the patch, if the solution still passes.
            engine: ``auto``, ``docker``, ``local`` or ``inplace``.
            at_once: How many trials run at once.
            network: ``none`` cuts off every phase, whatever the task asks for.
            allow_env: The host's variables that a task may have.
        """
        settings = load_settings(
            engine=engine, at_once=at_once, network=network, allow_env=allow_env
        )
        with live_output() as output:
            result = repair(self.path, settings, output.show_gates)
            result = result.write() if write else result
            output.finish(result)
        return result

    def strengthen(
        self,
        *,
        write: bool = False,
        edges: bool = False,
        job: Job | StrPath | None = None,
        engine: str | None = None,
        at_once: int | None = None,
        network: str | None = None,
        allow_env: Names | None = None,
    ) -> Strengthening:
        """Propose tests that stop the wrong answers which pass.

        Args:
            write: Apply the patch.
            edges: Also test the inputs that the instruction leaves open.
            job: Also try the answers that passed in this job, or in the jobs of this folder.
            engine: ``auto``, ``docker``, ``local`` or ``inplace``.
            at_once: How many trials run at once.
            network: ``none`` cuts off every phase, whatever the task asks for.
            allow_env: The host's variables that a task may have.
        """
        settings = load_settings(
            engine=engine, at_once=at_once, network=network, allow_env=allow_env
        )
        folders = [] if job is None else [job.path if isinstance(job, Job) else as_path(job)]
        jobs = pool_jobs(folders, [self.path])
        with live_output() as output:
            result = strengthen(self.path, settings, output.show_job, edges=edges, jobs=jobs)
            result = result.write() if write else result
            output.finish(result)
        return result

    def answer(self, question: str, allowed: bool) -> None:
        """Say whether a kind of input is valid. After a yes, `strengthen` tests it.

        Args:
            question: Its ID, from a check or from `strengthen`.
            allowed: True for yes.
        """
        if not isinstance(allowed, bool):
            raise SeatrialError(f"{allowed!r} is no answer. Give True for yes, or False for no.")
        edit, sentence = settle.answer(self.path, question, allowed, load_settings())
        _show_and_apply([edit])
        if sentence:
            print(plain(f"Add to the instruction: {sentence}"))

    def accept(self, finding: str, *, reason: str, below: StrPath | None = None) -> None:
        """Accept a finding of lint or the last check. It then decides nothing.

        Args:
            finding: Its ID.
            reason: Why, for whoever reads ``seatrial.toml``.
            below: Accept it for every task below this folder.
        """
        folder = None if below is None else as_path(below)
        _show_and_apply(settle.accept(self.path, finding, reason, load_settings(), folder=folder))

    def save_case(
        self,
        source: Trial | StrPath,
        *,
        reason: str,
        expect: str | None = None,
        reward: tuple[float, float] | None = None,
        name: str | None = None,
    ) -> None:
        """Add a script with a known verdict to the task's cases.

        Args:
            source: A finding's ID, ``cheat:NAME``, a trial or a script's file.
            reason: Why, for whoever reads ``seatrial.toml``.
            expect: The right verdict: ``pass`` or ``fail``.
            reward: In place of that, the lowest and highest rewards that are right.
            name: The case's name.
        """
        given = os.fspath(source.path if isinstance(source, Trial) else source)
        fields = {"name": name, "expect": expect, "reward": reward, "reason": reason}
        _show_and_apply(settle.save_case(self.path, given, load_settings(), **fields))

    def __fspath__(self) -> str:
        return str(self.path)

    def _repr_html_(self) -> str:
        try:
            return task_view(load_task(self.path))
        except SeatrialError as error:
            return error_view(error)


def new(
    path: StrPath,
    *,
    template: StrPath | None = None,
    from_commit: str | None = None,
    repo: StrPath | None = None,
    instruction: StrPath | None = None,
    image: str | None = None,
    install: str | None = None,
    test: str | None = None,
    engine: str | None = None,
) -> Task:
    """Make a task to edit, from a template or a commit. No file is ever overwritten.

    Args:
        path: Where to make it.
        template: A template's name or folder. The default is ``data-file``.
        from_commit: A commit that changes both code and tests.
        repo: Its repository, if not the one around the working folder.
        instruction: A file to use in place of the commit's message.
        image: The base image.
        install: The command that installs the project.
        test: The command that runs its tests.
        engine: ``auto``, ``docker``, ``local`` or ``inplace``, for the commit's tests.
    """
    folder, settings = as_path(path), load_settings(engine=engine)
    choices = Choices(image, install, test, as_path(instruction) if instruction else None)
    choices.require_one_source(from_commit, template, repo)
    if from_commit:
        with live_output() as output:
            source = as_path(repo or ".")
            lines = make.from_commit(
                folder, source, from_commit, choices, settings, output.show_job
            ).lines
            output.clear()
    else:
        template = template or DEFAULT_TEMPLATE
        scaffold(
            folder, template if isinstance(template, str) else Path(template), settings.templates
        )
        lines = conform(folder)
    for line in lines:
        print(plain(line))
    return load(folder)


def load(path: StrPath) -> Task:
    """Open a task, or raise a `SeatrialError` that says what is wrong with it.

    Args:
        path: The task's folder.
    """
    return Task(load_task(as_path(path)).path)


def _show_and_apply(edits: Sequence[Edit | Move]) -> None:
    print(plain("".join(edit.diff for edit in edits)), end="")
    apply_edits(edits)
