"""Handing a job to Harbor's own command, for its agents and its cloud sandboxes."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

from seatrial._util.cancel import Cancel
from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute, with_origins, write_atomic, write_json
from seatrial.engines.docker.cli import find_plugin
from seatrial.engines.docker.compose.project import allowed_model
from seatrial.engines.protocol import BuildError, ImageSource, UnsupportedError
from seatrial.jobs.runner import Progress, Watcher, default_jobs_dir
from seatrial.results import Job, Trial, TrialError
from seatrial.results.diagnosis import indent, last_lines
from seatrial.results.job_folder import read_job
from seatrial.results.job_writer import new_job_folder
from seatrial.results.logs import read_log
from seatrial.settings import Settings
from seatrial.task import TaskFolder, load_task
from seatrial.task.folder import COMPOSE_FILE
from seatrial.task.snapshots import Snapshots
from seatrial.trial.containers.images import project_source
from seatrial.trial.masks import Masks, is_a_number
from seatrial.trial.variables import HostVariables, asked_by, asked_for, definitions_of

_TICK_SECONDS = 0.5
_SECONDS_TO_STOP = 60
_NEED_NO_KEY = ("oracle", "nop")


@dataclass(frozen=True)
class HarborJob:
    agent: str
    tries: int
    arguments: Sequence[str] = ()

    def run(
        self, paths: Sequence[Path], snapshots: Snapshots, settings: Settings, watcher: Watcher
    ) -> Job:
        program = self._program(settings)
        tasks, refused = _vetted(paths, snapshots, settings, self.agent)
        # Harbor's agents take their keys from the host's variables, unasked.
        asked = {name for path in tasks for name in asked_by(load_task(path))}
        masks = HostVariables.of(settings).masks(asked, others=os.environ)
        folder = new_job_folder(absolute(settings.jobs_dir or default_jobs_dir(paths)))
        scratch = snapshots.new_folder()
        config, log = scratch / "job.json", scratch / "output.txt"
        write_json(config, {"tasks": [{"path": str(path)} for path in tasks]})
        command = [program, "run", "-c", str(config), *self._options(folder, settings)]
        try:
            code = self._follow(command, log, folder, len(tasks) * self.tries, watcher)
        finally:
            _blank_files(folder, masks, tasks)
            _name_origins(folder, tasks)
            with suppress(OSError):
                folder.rmdir()  # Only if Harbor wrote nothing.
        printed = indent(last_lines(masks.blank(read_log(log.parent, log.name)), 12))
        job, failure = _so_far(folder, 0), f"Harbor ended with exit code {code}:\n{printed}"
        if not job.trials:
            raise SeatrialError(f"No trial finished. {failure}")
        problems = (*job.problems, *([failure] if code else []))
        job = replace(job, trials=(*job.trials, *refused * self.tries), problems=problems)
        watcher(Progress(self._notice(), job, ()))
        return job

    def _program(self, settings: Settings) -> str:
        if not self.agent:
            raise SeatrialError("Name one of Harbor's agents. Write it as harbor:NAME.")
        if self.tries < 1:
            raise SeatrialError(f"The number of tries is {self.tries}. Make it 1 or more.")
        if settings.scheduler:
            raise SeatrialError(
                "Harbor runs its own trials, and uses no scheduler. Add --scheduler none."
            )
        if settings.network == "none":
            raise SeatrialError(
                "Harbor cannot be held to --network none. Set network_mode in task.toml instead."
            )
        if program := shutil.which(os.path.expanduser(settings.harbor)):  # noqa: PTH111
            return program
        raise SeatrialError(
            f"Harbor's command, {settings.harbor}, was not found. "
            "Install it with `uv tool install harbor`, or give its path in SEATRIAL_HARBOR."
        )

    def _options(self, folder: Path, settings: Settings) -> list[str]:
        where = ["--jobs-dir", str(folder.parent), "--job-name", folder.name]
        counts = ["-k", str(self.tries), "-n", str(settings.at_once)]
        consent = ["--yes"] if settings.allow_env else []
        return [f"--agent={self.agent}", *where, *counts, *consent, *self.arguments]

    def _notice(self) -> str:
        if self.agent in _NEED_NO_KEY:
            return "Using Harbor."
        return (
            "Using Harbor. Most of its agents run inside the container, "
            "so the model's key goes there, and the task's code can read it."
        )

    def _follow(
        self, command: list[str], log: Path, folder: Path, planned: int, watcher: Watcher
    ) -> int:
        watcher(Progress(self._notice(), _so_far(folder, planned), ()))
        with log.open("wb") as output:
            # Its own session, so that one Ctrl-C reaches it once, and it can tidy up.
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            while process.poll() is None:
                job = _so_far(folder, planned)
                running = tuple(f"{trial.name}: running" for trial in job.incomplete)
                watcher(Progress(self._notice(), job, running, len(running)))
                time.sleep(_TICK_SECONDS)
        finally:
            _stop(process)
        return process.returncode


def _vetted(
    paths: Sequence[Path], snapshots: Snapshots, settings: Settings, agent: str
) -> tuple[list[Path], list[Trial]]:
    """The tasks to hand over, and a failed trial for each other, which Harbor would skip unsaid."""
    tasks, refused = [], []
    for path in map(absolute, paths):
        try:
            task = snapshots.take(path)
            if names := HostVariables.of(settings).withheld(task):
                raise SeatrialError(
                    f"{path.name} asks for the host variable {names[0]}, and Harbor would pass it "
                    f"on. If you trust the task, allow that with --allow-env {names[0]}."
                )
            _require_allowed_compose(task, settings)
            tasks.append(task.path)
        except SeatrialError as error:
            refusal = TrialError("InvalidTaskError", str(error))
            refused.append(Trial(path, path.name, path, agent, error=refusal))
    if not tasks:
        raise SeatrialError("\n".join(trial.error.message for trial in refused if trial.error))
    return tasks, refused


def _blank_files(job: Path, masks: Masks, tasks: Sequence[Path]) -> None:
    """Harbor saves output as it comes, so it is blanked once Harbor has ended."""
    for parent, _, names in os.walk(job):
        for file in (Path(parent, name) for name in names):
            if file.is_file() and not file.is_symlink():
                old, mode = file.read_bytes(), file.stat().st_mode
                is_a_record = file.suffix == ".json" and job in file.parents[:2]
                chosen = _for_a_record(masks, old, [job, *tasks]) if is_a_record else masks
                if (new := chosen.blank(old)) != old:
                    write_atomic(file, new)
                    file.chmod(mode)


def _for_a_record(masks: Masks, record: bytes, places: Sequence[Path]) -> Masks:
    """It keeps its numbers, its keys, such as the names of rewards, and its paths."""

    def is_needed(value: str) -> bool:
        is_a_key = os.fsencode(f'"{value}":') in record
        return is_a_key or is_a_number(value) or any(value in str(path) for path in places)

    return Masks({name: value for name, value in masks.values.items() if not is_needed(value)})


def _name_origins(job: Path, snapshots: Sequence[Path]) -> None:
    """Harbor records where it read each task, and a snapshot does not outlast the run."""
    for file in (*job.glob("*.json"), *job.glob("*/*.json")):
        with suppress(OSError, UnicodeDecodeError):
            text = file.read_text(encoding="utf-8")
            if (named := reduce(with_origins, snapshots, text)) != text:
                write_atomic(file, named)


def _so_far(folder: Path, planned: int) -> Job:
    try:
        job = read_job(folder)
    except SeatrialError:  # Harbor has not begun.
        job = Job(folder, ())
    return replace(job, unfinished=max(job.unfinished, planned - len(job.trials)))


def _stop(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
        try:
            process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _require_allowed_compose(task: TaskFolder, settings: Settings) -> None:
    """Harbor asks for no consent, so this asks for what the Compose files need in Seatrial."""
    definitions = [definition for definition in definitions_of(task) if definition.uses_compose]
    if not (program := definitions and find_plugin("compose")):
        return  # Without Compose, Harbor cannot start them on this machine either.
    variables = HostVariables.of(settings)
    for definition in definitions:
        try:
            with variables.masks(asked_for(definition)).blanking_errors():
                main = ImageSource(definition.context, definition.image)
                hosts = variables.for_compose(definition, [])
                source = project_source(main, definition, variables, hosts)
                allowed_model(program, source, settings.allow_compose, Cancel())
        except (BuildError, UnsupportedError) as error:
            file = f"{task.path.name}/{definition.context.name}/{COMPOSE_FILE}"
            raise SeatrialError(f"{file}: {error}") from error
