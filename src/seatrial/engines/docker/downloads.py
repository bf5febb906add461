"""Steps that Docker does on the host's network, whatever network their build is given."""

import socket
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from seatrial.engines.addresses import is_elsewhere
from seatrial.engines.protocol import BuildError, ImageSource
from seatrial.task.dockerfile import Instruction, assignments, expand, words


def require_own_network(steps: Sequence[Instruction], source: ImageSource) -> None:
    """Refuse a step that would reach more than ``source.network`` gives."""
    if source.network == "host":
        return
    asking = [step for step in steps if step.flags.get("network") == "host"]
    for step, url in downloads(steps, source):
        if source.network == "none" or _is_here(url):
            asking.append(step)
    if asking:
        raise BuildError(
            f"`{asking[0]!s:.200}` would use your machine's own network. COPY the files instead, "
            "or, if you trust the task, set SEATRIAL_BUILD_NETWORK=host.",
            asking[0].line,
        )


def downloads(
    steps: Sequence[Instruction], source: ImageSource
) -> Iterator[tuple[Instruction, str]]:
    """Each URL that an ADD fetches, with its step."""
    given, variables = dict(source.arguments), dict[str, str]()
    for step in steps:
        if step.keyword == "ARG":
            for name, sign, value in (word.partition("=") for word in words(step.text, variables)):
                variables[name] = given.get(name, value if sign else variables.get(name, ""))
        elif step.keyword == "ENV":
            variables |= assignments(step.text, variables)
        elif step.keyword == "ADD":
            listed = [expand(word, variables) for word in step.exec_form or ()]
            for word in (listed or words(step.text, variables))[:-1]:
                if "://" in word or word.startswith("git@"):
                    yield step, word if "://" in word else f"ssh://{word}"


def _is_here(url: str) -> bool:
    try:
        found = socket.getaddrinfo(urlsplit(url).hostname or "", None)
    except (OSError, ValueError):  # Docker says what is wrong with it.
        return False
    return not all(is_elsewhere(str(address[0])) for *_, address in found)
