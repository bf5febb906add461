"""Moving what ``test.sh`` installs into the image."""

import re
import shlex

from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.repairs.patch import AGENT_DOCKERFILE, TEST_SCRIPT, Patch
from seatrial.gate.results import Evidence

_LINE = re.compile(r"(?:.*\\\n)*.*\n?")
_PIP = re.compile(r"(?:python[\d.]* -m |uv )?pip[\d.]* install\b")
_APT = re.compile(r"(?:\w+=\S+ )*apt(?:-get)? (?:-\S+ )*(?:update|install)\b")
_UV_SETUP = re.compile(
    r"(?:curl|wget) .*/uv/.*\| *(?:\w+ )*(?:ba)?sh"
    r"|(?:source|\.) \S*/\.local/bin/env|uv (?:venv|init)"
)
_UVX = re.compile(r"\buvx((?:(?:\s|\\\n)+-[\w-]+(?:=|(?:\s|\\\n)+)\S+)*)(?:\s|\\\n)+pytest\b")
_NOISE = re.compile(r"\s*(?:[12&]?>+ ?\S+|\|\| *true\b)")
_INSTALL_PIP = "RUN python3 -m pip --version || (apt-get update && apt-get install -y python3-pip)"


def move_installs(patch: Patch, facts: TaskFacts, _: list[Evidence]) -> str | None:
    separate = facts.task.verifier_environment()
    dockerfile = "tests/Dockerfile" if separate and separate.holds_tests else AGENT_DOCKERFILE
    if not patch.has(dockerfile) or (separate or facts.task.environment).image:
        return None
    script, steps = patch.read(TEST_SCRIPT), []
    packages = [
        name
        for call in _UVX.finditer(script)
        for name in re.findall(r"(?:--with|-w)[= ]+(\S+)", call[1])
    ]
    uses_uvx = bool(_UVX.search(script))
    kept, apt = [], []
    for line in _LINE.findall(_UVX.sub("python3 -m pytest", script)):
        command = _NOISE.sub("", " ".join(line.replace("\\\n", " ").split()))
        # An indented line is part of an `if` or a loop. A variable or a path is the run's own.
        is_movable = not line[:1].isspace() and not re.search(
            r"\$|\s(-e|-r|\.|/\S+)(\s|$)|;|&& (?!apt)", command
        )
        if is_movable and _APT.match(command):
            apt.append(command)
        elif is_movable and _PIP.match(command):
            steps.append(f"RUN {command}")
        elif not (uses_uvx and _UV_SETUP.match(command)):
            kept.append(line)
    if uses_uvx:
        wanted = " ".join(
            shlex.quote(name.strip("\"'")) for name in dict.fromkeys(packages or ["pytest"])
        )
        has_pytest = re.search(r"\bpytest(?![\w-])", wanted)
        wanted += "" if has_pytest else " pytest"
        install = f"PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install {wanted}"
        steps += [_INSTALL_PIP, f"RUN {install}"]
    if not (steps or apt):
        return None
    steps = [f"RUN {' && '.join(apt)}", *steps] if apt else steps
    patch.add_build_steps(
        dockerfile, "What the tests need, so that grading needs no network.", steps
    )
    patch.write(TEST_SCRIPT, "".join(kept))
    return f"The installs move from {patch.real(TEST_SCRIPT)} into {patch.real(dockerfile)}."
