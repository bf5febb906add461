"""The Dockerfile that a builder is given, and reading its errors back onto the author's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from seatrial.engines.protocol import BuildError
from seatrial.task.dockerfile import Instruction, parse_dockerfile

_DIRECTIVES = re.compile(r"(?i)(?:#\s*(?:syntax|escape|check)\s*=.*\n)*")
_SYNTAX = re.compile(r"(?im)^#\s*syntax\s*=.*\n")
_COUNTED = ("FROM", "RUN", "COPY", "ADD", "WORKDIR")
_LABEL = re.compile(r"\[(?:\S+/\S+ )?(?:(?P<stage>[^\s/]+) )? *(?P<number>\d+)/(?P<of>\d+)\]")


def names_a_front_end(text: str) -> bool:
    """Whether BuildKit would pull an image, to read this Dockerfile with."""
    return bool(_SYNTAX.search(_directives(text)))


@dataclass(frozen=True)
class Script:
    original: str
    steps: Sequence[Instruction]
    """What to build. Each has the line of the author's instruction that it comes from."""
    keeps_front_end: bool = False

    @property
    def text(self) -> str:
        """Steps that are unchanged stay as they were written."""
        written, head = parse_dockerfile(self.original), _directives(self.original)
        kept = head if self.keeps_front_end else _SYNTAX.sub("", head)
        if written == list(self.steps) and kept == head:
            return self.original
        lines = self.original.split("\n")
        ends = [*(step.line - 1 for step in written[1:]), None]
        sources = {
            step.line: "\n".join(lines[step.line - 1 : end])
            for step, end in zip(written, ends, strict=False)
        }
        parts = [
            sources[step.line] if step in written else _spell(step, sources.get(step.line, ""))
            for step in self.steps
        ]
        return "\n".join([kept, *parts, ""])

    def step_at(self, line: int) -> Instruction | None:
        """The step on a line of `text`."""
        placed = zip(parse_dockerfile(self.text), self.steps, strict=False)
        return next((step for at, step in reversed(list(placed)) if at.line <= line), None)

    def step_labelled(self, label: str) -> Instruction | None:
        """The step that BuildKit's progress calls, say, ``[maker 2/3] RUN make``."""
        if not (found := _LABEL.match(label)):
            return None
        stages: dict[str, list[Instruction]] = {}
        stage: list[Instruction] = []
        for step in self.steps:
            if step.keyword == "FROM":
                alias = step.text.lower().split()[2:]
                stage = stages[alias[0] if alias else f"stage-{len(stages)}"] = []
            if step.keyword in _COUNTED:
                stage.append(step)
        stage = stages.get(found["stage"], stage)
        # From the end, since a base image's ONBUILD steps come first.
        index = len(stage) - 1 - (int(found["of"]) - int(found["number"]))
        return stage[max(index, 0)] if stage else None


def build_error(failure: str, step: Instruction | None, printed: str) -> BuildError:
    cause = re.sub(
        r"^(failed to [\w ]+: )+(failed to calculate checksum of ref \S+ )?", "", failure
    )
    cause = re.sub(r"(?s).*(exit code:|exit status) (\d+).*", r"exit code \2", cause)
    cause = re.sub(r"(?i)^dockerfile parse error (on )?line \d+: ", "", cause)
    lead = f"`{step!s:.200}` failed" if step else "Docker cannot build it"
    return BuildError(f"{lead}: {cause.strip()}.", step.line if step else None, printed)


def _directives(text: str) -> str:
    found = _DIRECTIVES.match(text)
    return found[0] if found else ""


def _spell(step: Instruction, source: str) -> str:
    """``source`` is how the author wrote it, which has each value of a flag that is repeated."""
    flags = [f"--{k}={v}" if v else f"--{k}" for k, v in step.flags.items() if k != "mount"]
    flags += re.findall(r"--exclude=\S+", source) if "exclude" in step.flags else []
    flags += ["--mount=" + ",".join(map("=".join, mount.items())) for mount in step.mounts]
    heredocs = "".join(heredoc.source for heredoc in step.heredocs)
    return f"{' '.join([step.keyword, *flags, step.text])}\n{heredocs}".removesuffix("\n")
