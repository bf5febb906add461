"""Moving what ``test.sh`` installs into the image."""

import re
import shlex
from typing import Literal

from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.repairs.patch import AGENT_DOCKERFILE, TEST_SCRIPT, Patch
from seatrial.gate.results import Evidence
from seatrial.lint.facts.installs import apt_action, python_packages
from seatrial.lint.facts.shell.parser import parse_script
from seatrial.lint.facts.shell.syntax import commands_in

_LINE = re.compile(r"(?:.*\\\n)*.*\n?")
_UV_SETUP = re.compile(
    r"(?:curl|wget) .*/uv/.*\| *(?:\w+ )*(?:ba)?sh"
    r"|(?:source|\.) \S*/\.local/bin/env|uv (?:venv|init)"
)
_UVX = re.compile(r"\buvx((?:(?:\s|\\\n)+-[\w-]+(?:=|(?:\s|\\\n)+)\S+)*)(?:\s|\\\n)+pytest\b")
_NOISE = re.compile(r"\s*(?:[12&]?>+ ?\S+|\|\| *true\b)")
_OF_THE_RUN = re.compile(r"\$|\s(-e|-r|\.|/\S+)(\s|$)|;|&& (?!apt)")
"""A variable, a path or a second statement, none of which a build could stand in for."""
_INSTALL_PIP = "RUN python3 -m pip --version || (apt-get update && apt-get install -y python3-pip)"


def move_installs(patch: Patch, facts: TaskFacts, _: list[Evidence]) -> str | None:
    separate = facts.task.verifier_environment()
    dockerfile = "tests/Dockerfile" if separate and separate.holds_tests else AGENT_DOCKERFILE
    if not patch.has(dockerfile) or (separate or facts.task.environment).image:
        return None
    script = patch.read(TEST_SCRIPT)
    uvx_calls = [call[0].replace("\\\n", " ") for call in _UVX.finditer(script)]
    kept, apt, steps = [], [], []
    for line in _LINE.findall(_UVX.sub("python3 -m pytest", script)):
        text = _NOISE.sub("", " ".join(line.replace("\\\n", " ").split()))
        # An indented line is part of an `if` or a loop.
        is_movable = not line[:1].isspace() and not _OF_THE_RUN.search(text)
        installer = _installer(text) if is_movable else None
        if installer == "apt":
            apt.append(text)
        elif installer == "pip":
            steps.append(f"RUN {text}")
        elif not (uvx_calls and _UV_SETUP.match(text)):
            kept.append(line)
    if apt:
        steps.insert(0, f"RUN {' && '.join(apt)}")
    if uvx_calls:
        steps += [_INSTALL_PIP, _in_place_of_uvx(uvx_calls)]
    if not steps:
        return None
    patch.add_build_steps(
        dockerfile, "What the tests need, so that grading needs no network.", steps
    )
    patch.write(TEST_SCRIPT, "".join(kept))
    return f"The installs move from {patch.real(TEST_SCRIPT)} into {patch.real(dockerfile)}."


def _installer(line: str) -> Literal["apt", "pip"] | None:
    """The one that a line starts with. One that is named by its path may not exist in the build."""
    script = parse_script(line, "/")
    words = next((command.words for command in commands_in(script.body)), None)
    if script.error_line or not words or "/" in words[0]:
        return None
    if action := apt_action(words):
        return "apt" if action[0] in ("update", "install") else None
    names_pip = any(word.rstrip("0123456789.") == "pip" for word in words[:3])  # And not uvx.
    return "pip" if names_pip and python_packages(words) is not None else None


def _in_place_of_uvx(calls: list[str]) -> str:
    named = (name for call in calls for name in python_packages(call.split()) or ())
    packages = list(dict.fromkeys(name.strip("\"'") for name in named))
    if not any(re.match(r"pytest(?![\w-])", package) for package in packages):
        packages.append("pytest")
    return f"RUN PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install {shlex.join(packages)}"
