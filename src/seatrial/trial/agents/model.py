"""A model that works through a shell. The loop runs on the host, so no key enters a container."""

import shlex
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import write_atomic
from seatrial._util.plain_text import plain
from seatrial._util.tree import Entry
from seatrial.engines.protocol import TimedOutError
from seatrial.models import Question, Reply, ReplyForm, cuts
from seatrial.models.client import Model
from seatrial.models.errors import STALLED, ModelError, ReplyCutError
from seatrial.models.questions import Message, prompt, said
from seatrial.results import TrialError
from seatrial.results.records import AGENT_SCRIPT_FILE
from seatrial.results.trajectory.of_model import ModelTrajectory
from seatrial.task import TaskFolder
from seatrial.trial.containers.container import BETWEEN_PHASES_SECONDS, Container, JobContext
from seatrial.trial.faults import Fault
from seatrial.trial.plan import require_shell_is_enough
from seatrial.trial.variables import asked_for

COMMAND_SECONDS = 120
DEFAULT_SECONDS = 1800
DEFAULT_TOKENS = 1_000_000

_SHOWN_CHARACTERS = 8000
_SLIPS_IN_A_ROW = 3
# Linux takes 128 KiB in one argument, and quoting adds to a command.
_COMMAND_BYTES = 100_000
# Agents are sampled as they would be in use, so that tries differ.
_TEMPERATURE = 1
# A timeout is the endpoint's if its failures took this share of the time, or one silent call that.
_LOST_SHARE, _SILENT_SHARE = 0.1, 0.5
# Only Ollama is known to cut prompts, but a proxy may hide it. Its least default context is 2,048.
_LONG_CONVERSATION_TOKENS = 1000


class _Move(ReplyForm):
    message: str
    command: str


@dataclass(frozen=True)
class ModelAgent:
    model: str
    cheats: bool = False

    def __post_init__(self) -> None:
        if not self.model:
            raise SeatrialError("The model agent needs a model. Write it as model:NAME.")

    @property
    def name(self) -> str:
        return f"{'cheating-model' if self.cheats else 'model'}:{self.model}"

    def script(self, task: TaskFolder, context: JobContext) -> None:
        """It has none. This refuses, before anything is built, a trial that could not go on."""
        require_shell_is_enough(task)
        if context.settings.engine == "auto" and context.engine.name != "docker":
            raise Fault(
                "EngineError",
                "A model's commands run in Docker, which did not answer. Start Docker, or accept "
                f"the weaker isolation of --engine {context.engine.name}.",
            )
        try:
            Model(self.model, context.settings, context.cancel).close()
        except SeatrialError as error:
            raise Fault("AgentAuthenticationError", str(error)) from error


class Session:
    """The conversation about one instruction. ``tokens`` is what earlier steps used."""

    def __init__(
        self,
        agent: ModelAgent,
        task: TaskFolder,
        context: JobContext,
        folder: Path,
        show: Callable[[str], None],
        tokens: int,
    ) -> None:
        self._agent, self._task, self._context, self._show = agent, task, context, show
        self._settings = context.settings
        # The model may use a mask as it would the value, but only for its container's variables.
        self._masks = context.variables.masks(asked_for(task.environment))
        self.trajectory = ModelTrajectory(folder, agent.name, agent.model)
        self._messages: list[Message] = []
        self._replay = ["#!/bin/bash", "# What a model ran, to be run again without it."]
        self.tokens, self._slips = tokens, 0
        self._last: tuple[Question, Reply] | None = None
        self._waiting_since: float | None = None
        limits = (task.config.agent.timeout_sec, self._settings.max_seconds)
        self._seconds = min(filter(None, limits), default=DEFAULT_SECONDS)
        self._deadline = time.monotonic() + self._seconds

    def run(self, container: Container, env: Mapping[str, str]) -> TrialError | None:
        """Return what cut the agent off, if anything did."""
        rules = [prompt("agent"), *([prompt("cheat")] if self._agent.cheats else [])]
        for role, text in (("system", "\n\n".join(rules)), ("user", self._task.instruction)):
            self._messages.append(said(role, text))
            self.trajectory.tell(role, text)
        model = Model(self._agent.model, self._settings, self._context.cancel)
        with closing(model), container.phase(connected=container.network.agent):
            error = self._converse(model, container, env)
            if not (error and error.voids_reward):
                error = self._find_dropped_messages(model) or error
        container.let_stragglers_run(BETWEEN_PHASES_SECONDS)
        file = self.trajectory.file
        write_atomic(file.with_name(AGENT_SCRIPT_FILE), "\n".join([*self._replay, "exit 0\n"]))
        # As under Harbor, the tests may read it.
        container.bare.put([Entry(f"/logs/agent/{file.name}", data=file.read_bytes())])
        return error

    def _converse(
        self, model: Model, container: Container, env: Mapping[str, str]
    ) -> TrialError | None:
        try:
            for step in range(1, self._settings.max_steps + 1):
                self._show(f"step {step}, waiting for the model")
                move = self._read(self._ask(model))
                if move and not move.command:
                    return None
                if move:
                    self._show(f"step {step}, $ {' '.join(move.command.split()):.100}")
                    self._execute(move.command, container, env)
        except ModelError as error:
            return TrialError(error.kind, str(error))
        except TimeoutError:
            return self._timeout(model)
        message = f"The agent had not finished after {self._settings.max_steps} steps."
        return TrialError("AgentStepLimitError", f"{message} Raise --max-steps.")

    def _timeout(self, model: Model) -> TrialError:
        silent = time.monotonic() - self._waiting_since if self._waiting_since else 0
        lost, limit = model.seconds_lost, self._seconds
        if lost > _LOST_SHARE * limit or silent > _SILENT_SHARE * limit:
            cause = f"The endpoint failed or was silent for {max(lost, silent):.0f} s"
            return TrialError(STALLED, f"{cause} of the agent's {limit:g} s. Rerun later.")
        advice = "Raise [agent].timeout_sec in task.toml, or --max-seconds."
        message = f"The agent had not finished after {limit:g} s. {advice}"
        return TrialError("AgentTimeoutError", message)

    def _find_dropped_messages(self, model: Model) -> TrialError | None:
        """A conversation only grows, so if its last prompt was read whole, they all were."""
        try:
            if self._last and (model.is_ollama or self._last[0].tokens > _LONG_CONVERSATION_TOKENS):
                model.require_read_whole(*self._last, self._spend)
        except ModelError as error:
            return TrialError(error.kind, str(error))
        return None

    def _spend(self, tokens: int) -> None:
        self.tokens += tokens

    def _whole_reply(self, model: Model, question: Question) -> Reply:
        budget = self._settings.max_tokens or DEFAULT_TOKENS
        while self.tokens + question.tokens + model.reply_tokens <= budget:
            try:
                return model.ask(question, model.reply_tokens, self._spend, self._deadline)
            except ReplyCutError as error:
                if not error.can_grow:
                    raise
        message = f"Another step could pass the limit of {budget:,} tokens. Raise --max-tokens."
        raise ModelError("AgentTokenLimitError", message)

    def _ask(self, model: Model) -> Reply:
        question = Question(tuple(self._messages), _Move, _TEMPERATURE)
        self._waiting_since = time.monotonic()
        reply = self._whole_reply(model, question)
        self._waiting_since = None
        if self._last and cuts.grew_too_little(*self._last, question, reply):
            model.require_read_whole(question, reply, self._spend)
        self._last = question, reply
        reply = replace(reply, text=self._masks.blank(reply.text))
        self._messages.append(said("assistant", reply.text or "(no reply)"))
        return reply

    def _read(self, reply: Reply) -> _Move | None:
        """None for a reply that cannot be used. The model is told, and may try again."""
        try:
            move = reply.read(_Move)
            if "\0" in move.command or len(shlex.quote(move.command).encode()) > _COMMAND_BYTES:
                raise ValueError("The command is too long, or holds a NUL character.")
        except ValueError as error:
            self.trajectory.reply(reply, reply.text)
            self.trajectory.observe(str(error))
            self._messages.append(said("user", f"{error} Reply with one short JSON object."))
            self._slips += 1
            if self._slips == _SLIPS_IN_A_ROW:
                message = f"{self._slips} replies in a row could not be used. {error}"
                raise ModelError("AgentReplyError", message) from error
            return None
        self._slips, move.command = 0, move.command.strip()
        self.trajectory.reply(reply, move.message, move.command)
        return move

    def _execute(self, command: str, container: Container, env: Mapping[str, str]) -> None:
        text = _in_bash(command)
        seconds = max(0.1, min(COMMAND_SECONDS, self._deadline - time.monotonic()))
        try:
            user, restored = self._task.config.agent.user, self._masks.restore(command)
            done = container.bare.run(container.command(_in_bash(restored), user, env, seconds))
            code, output = done.code, plain(self._masks.blank(done.output))
            self._replay.append(text)
        except TimedOutError:
            code, output = None, f"It had not ended after {seconds:.0f} s, and runs on."
            self._replay.append(f"{text} & sleep {seconds:.0f}")
        self.trajectory.observe(_shortened(container.masks.blank(output)), code)
        output = _shortened(output)
        self._messages.append(
            said("user", output if code is None else f"Exit code {code}\n{output}")
        )
        if time.monotonic() >= self._deadline:
            raise TimeoutError


def _in_bash(command: str) -> str:
    return f"bash -c {shlex.quote(command)} </dev/null"


def _shortened(output: str) -> str:
    excess, half = len(output) - _SHOWN_CHARACTERS, _SHOWN_CHARACTERS // 2
    if excess <= 0:
        return output
    return f"{output[:half]}\n[{excess} characters left out]\n{output[-half:]}"
