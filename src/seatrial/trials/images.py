"""Building each image once for a job, however many trials wait for it."""

import threading
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from seatrial.cancel import Cancel
from seatrial.engines.protocol import (
    BuildError,
    Engine,
    Image,
    ImageSource,
    TimedOutError,
    UnsupportedError,
)
from seatrial.runs.diagnosis import NO_NETWORK, diagnose, indent, last_lines
from seatrial.runs.logs import plain
from seatrial.task.folder import EnvironmentDefinition
from seatrial.tree import Entry
from seatrial.trials.faults import Fault, unsupported
from seatrial.trials.last_copy import split_last_copy


@dataclass(frozen=True)
class Built:
    image: Image
    files: tuple[Entry, ...] = ()
    """What the image lacks, and each of its containers must be given."""


class Images:
    def __init__(self, engine: Engine, cancel: Cancel, scratch: Path | None = None) -> None:
        """With a ``scratch`` folder, a verifier's image is built without its tests if it can be."""
        self._engine, self._cancel, self._scratch = engine, cancel, scratch
        self._locks: dict[ImageSource, threading.Lock] = defaultdict(threading.Lock)
        self._outcomes: dict[ImageSource, Built | Fault] = {}
        self._guard = threading.Lock()

    def get(self, definition: EnvironmentDefinition) -> Built:
        if definition.uses_compose:
            raise unsupported("Seatrial cannot run Compose tasks yet.")
        timeout = definition.config.build_timeout_sec
        source = ImageSource(definition.context, definition.image, timeout)
        with self._guard:
            lock = self._locks[source]
        with lock:
            if source not in self._outcomes:
                self._outcomes[source] = self._try(source, holds_tests=definition.holds_tests)
        outcome = self._outcomes[source]
        if isinstance(outcome, Fault):
            raise Fault(outcome.error.kind, outcome.error.message)
        return outcome

    def _build(self, source: ImageSource, *, holds_tests: bool) -> Built:
        if holds_tests and self._scratch and (split := split_last_copy(source, self._scratch)):
            image = self._engine.build(split.rest, self._cancel)
            if image.is_idle:  # An entry point might read the tests before they arrive.
                return Built(image, split.files)
        return Built(self._engine.build(source, self._cancel))

    def _try(self, source: ImageSource, *, holds_tests: bool) -> Built | Fault:
        file = "task.toml" if source.prebuilt else f"{source.context.name}/Dockerfile"
        try:
            return self._build(source, holds_tests=holds_tests)
        except BuildError as error:
            place = f"{file}:{error.line}" if error.line else file
            return Fault("SandboxBuildFailedError", plain(f"{place}: {error}{_explain(error.log)}"))
        except UnsupportedError as error:
            return unsupported(f"{file}: {error}")
        except TimedOutError:
            return Fault(
                "EnvironmentStartTimeoutError",
                f"{file}: the build took more than {source.timeout:g} s. "
                "Raise build_timeout_sec in task.toml, or make the build do less.",
            )


def _explain(log: str) -> str:
    log = plain(log)
    symptom = diagnose(log)
    if symptom and symptom.cause == NO_NETWORK:
        return (
            f"\nThe build had no network:\n{indent(symptom.quote)}\n"
            "If only the host has one, set SEATRIAL_BUILD_NETWORK=host."
        )
    printed = f" It printed:\n{indent(last_lines(log, 8))}" if log.strip() else ""
    return f"{printed}\nCorrect that step, and rerun." if printed else ""
