"""Rewriting what only BuildKit builds as ordinary steps, which keep its line and wording."""

import hashlib
import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from seatrial._util.tree import join
from seatrial.engines.protocol import BuildError, UnsupportedError
from seatrial.task import dockerfile
from seatrial.task.dockerfile import Instruction

_ASIDE = "/.seatrial-build"
_NO_OTHER_WAY = {"checksum", "exclude", "keep-git-dir", "parents", "security", "unpack", "device"}
_RUN_SCRIPT = (
    'f=$(mktemp) && printf %s "$0" >"$f" && chmod +x "$f" && "$f"; s=$?; rm -f "$f"; exit $s'
)


@dataclass
class StageState:
    """What earlier steps have set."""

    user: str = ""
    workdir: str = "/"
    env: Mapping[str, str] = field(default_factory=dict)
    shell: Sequence[str] = ("/bin/sh", "-c")
    arguments: Mapping[str, str] = field(default_factory=dict)

    @property
    def variables(self) -> dict[str, str]:
        return {**self.arguments, **self.env}


def needs_buildkit(step: Instruction) -> bool:
    newer = _NO_OTHER_WAY | {"chmod", "link", "mount", "network"}
    return bool(step.heredocs or newer & set(step.flags))


def has_no_other_way(step: Instruction) -> bool:
    return bool(_NO_OTHER_WAY & set(step.flags))


def require_buildable(instructions: Sequence[Instruction]) -> None:
    """Refuse what could be carried out here, but fails under Harbor."""
    for step in instructions:
        if any(mount.get("from", "").isdecimal() for mount in step.mounts):
            raise BuildError(
                f"`{step!s:.200}` mounts a stage by its number, which BuildKit takes for the name "
                "of an image. Name the stage with AS, and use that.",
                step.line,
            )


def lower(
    instructions: Sequence[Instruction],
    base: Callable[[str], StageState],
    given: Mapping[str, str],
    wanted: Callable[[Instruction], bool] = needs_buildkit,
) -> list[Instruction]:
    """``base`` describes an image from outside, and ``given`` are the build's arguments."""
    require_buildable(instructions)
    outer = dockerfile.global_arguments(instructions, given)
    stages: dict[str | None, StageState] = {}
    stage, lowered = StageState(), []
    for index, step in enumerate(instructions):
        if step.keyword == "FROM":
            name, alias = dockerfile.split_from(step, outer)
            stage = stages[alias] = replace(stages.get(name.lower()) or base(name))
        _follow(stage, step, outer, given)
        if wanted(step):
            lowered += _Step(step, stage, instructions[index + 1 :]).lowered()
        else:
            lowered.append(step)
    return lowered


def run_argv(step: Instruction, shell: Sequence[str]) -> list[str]:
    """The program that a RUN step starts, with its heredocs."""
    heredocs = step.heredocs
    if len(heredocs) == 1 and step.text.lstrip("<-").strip("\"'") == heredocs[0].name:
        script = heredocs[0].body
        return ["/bin/sh", "-c", _RUN_SCRIPT, script] if script[:2] == "#!" else [*shell, script]
    text = "\n".join([step.text, "".join(heredoc.source for heredoc in heredocs)])
    return step.exec_form or [*shell, text.rstrip("\n")]


def _follow(
    stage: StageState, step: Instruction, outer: Mapping[str, str], given: Mapping[str, str]
) -> None:
    variables = stage.variables
    if step.keyword == "USER":
        stage.user = dockerfile.expand(step.text, variables)
    elif step.keyword == "WORKDIR":
        stage.workdir = join(stage.workdir, dockerfile.expand(step.text, variables))
    elif step.keyword == "ENV":
        stage.env = {**stage.env, **dockerfile.assignments(step.text, variables)}
    elif step.keyword == "SHELL":
        stage.shell = step.exec_form or stage.shell
    elif step.keyword == "ARG":
        for word in dockerfile.words(step.text, variables):
            name, has_value, value = word.partition("=")
            chosen = given.get(name, value if has_value else outer.get(name, ""))
            stage.arguments = {**stage.arguments, name: chosen}


@cache
def _script() -> str:
    return re.sub(r"(?m)^(#.*\n| +)", "", Path(__file__).with_suffix(".sh").read_text())


@dataclass(frozen=True)
class _Step:
    step: Instruction
    stage: StageState
    later: Sequence[Instruction]

    def lowered(self) -> list[Instruction]:
        flags = self.step.flags
        if flag := min(_NO_OTHER_WAY & set(flags), default=None):
            raise self._unsupported(f"--{flag}")
        if flags.get("network", "default") != "default":
            raise self._unsupported(f"--network={flags['network']}")
        return list(self._run() if self.step.keyword == "RUN" else self._copy())

    def _run(self) -> Iterator[Instruction]:
        mounts = [self._expanded(mount) for mount in self.step.mounts]
        for mount in mounts:
            if mount["type"] in ("secret", "ssh") and mount.get("required", "false") != "false":
                raise self._unsupported(f"a required {mount['type']} mount")
        # A task's build is given no secrets, so BuildKit too would mount nothing for them.
        mounts = [mount for mount in mounts if mount["type"] not in ("secret", "ssh")]
        before, after = [], list[list[str]]()
        for number, mount in enumerate(sorted(mounts, key=self._target)):
            kind, place = mount["type"], [str(number), self._target(mount)]
            if place[1] == "/" or kind not in ("bind", "cache", "tmpfs"):
                raise self._unsupported(f"a {kind} mount on {place[1]}")
            if kind == "bind" or "from" in mount:
                paths = [mount.get("source") or mount.get("src") or ".", f"{_ASIDE}/bind-{number}"]
                origin = {"from": mount["from"]} if "from" in mount else {}
                yield self._new("COPY", json.dumps(paths), origin)
                before.append(["mount_at", *place, f"bind-{number}"])
            else:
                mode = mount.get("mode", "1777" if kind == "tmpfs" else "755")
                owner = f"{mount.get('uid', 0)}:{mount.get('gid', 0)}"
                before.append(["mount_at", *place, self._cache(mount), mode, owner])
            kept = [self._cache(mount)] if self._is_used_later(mount) else []
            after.insert(0, ["unmount", *place, *kept])
        yield from self._as_root(before)
        run = self._new("RUN", json.dumps(run_argv(self.step, self.stage.shell)))
        yield replace(run, read_only=self._read_only(mounts))
        yield from self._as_root(after)

    def _read_only(self, mounts: Sequence[Mapping[str, str]]) -> tuple[str, ...]:
        """One with another mount inside it stays writable, since that one is a mere folder."""
        targets = list(map(self._target, mounts))
        return tuple(
            target
            for mount, target in zip(mounts, targets, strict=True)
            if mount["type"] == "bind"
            and mount.get("rw", mount.get("readwrite", "false")) == "false"
            and not any(other.startswith(f"{target}/") for other in targets)
        )

    def _copy(self) -> Iterator[Instruction]:
        step, variables = self.step, self.stage.variables
        flags = {name: dockerfile.expand(value, variables) for name, value in step.flags.items()}
        *names, destination = step.paths(variables)
        is_folder = destination.endswith(("/", "/.")) or destination == "." or len(names) > 1
        target = join(self.stage.workdir, destination).rstrip("/") + ("/" if is_folder else "")
        inline = {heredoc.name: heredoc for heredoc in step.heredocs}
        calls = []
        if files := [n for n in names if not (n[:2] == "<<" and n.lstrip("<-") in inline)]:
            kept = {name: value for name, value in flags.items() if name in ("from", "chown")}
            yield self._new(step.keyword, json.dumps([*files, target]), kept)
            if "chmod" in flags:
                yield self._new(step.keyword, json.dumps([*files, f"{_ASIDE}-copy/"]), kept)
                calls.append(["chmod_copied", flags["chmod"], target])
        mode, owner = flags.get("chmod", "644"), flags.get("chown", "0:0")
        for name, heredoc in inline.items():
            calls.append(["write_file", target, name, heredoc.text(variables), mode, owner])
        yield from self._as_root(calls)

    def _as_root(self, calls: Sequence[Sequence[str]]) -> list[Instruction]:
        """Call functions of ``plain_steps.sh``, in one step since each step takes a container."""
        if not calls:
            return []
        text = "\n".join([f"aside={_ASIDE}", _script(), *map(shlex.join, calls)])
        run = self._new("RUN", json.dumps(["/bin/sh", "-c", text]))
        if self.stage.user in ("", "root", "0"):
            return [run]
        return [self._new("USER", "0"), run, self._new("USER", self.stage.user)]

    def _new(self, keyword: str, text: str, flags: Mapping[str, str] | None = None) -> Instruction:
        return Instruction(keyword, text, self.step.line, flags or {}, stands_for=str(self.step))

    def _expanded(self, mount: Mapping[str, str]) -> dict[str, str]:
        variables = self.stage.variables
        return {"type": "bind"} | {k: dockerfile.expand(v, variables) for k, v in mount.items()}

    def _target(self, mount: Mapping[str, str]) -> str:
        path = mount.get("target") or mount.get("dst") or mount.get("destination") or "/"
        return join(self.stage.workdir, path)

    def _cache(self, mount: Mapping[str, str]) -> str:
        name = f"{mount['type']} {mount.get('id') or self._target(mount)}"
        return f"cache-{hashlib.sha256(name.encode()).hexdigest()[:12]}"

    def _is_used_later(self, mount: Mapping[str, str]) -> bool:
        """Whether a later step of this stage expects what this one leaves in a cache."""
        for step in self.later if mount["type"] == "cache" and "from" not in mount else ():
            if step.keyword == "FROM":
                break
            if any(
                self._cache(self._expanded(other)) == self._cache(mount) for other in step.mounts
            ):
                return True
        return False

    def _unsupported(self, feature: str) -> UnsupportedError:
        return UnsupportedError(
            f"`{self.step!s:.200}` on line {self.step.line} uses {feature}, which needs BuildKit. "
            "Use Docker with its buildx plugin, or write the step another way."
        )
