"""Having the daemon pull an image, with the user's login for that registry alone."""

import re
from dataclasses import dataclass, field

import docker
from docker import auth
from docker.errors import InvalidRepository

from seatrial._util.cancel import Cancel
from seatrial.engines.activities import Activities
from seatrial.engines.build.platforms import Platform
from seatrial.engines.docker.events import Event, Events, follow
from seatrial.engines.logins import Login, find_login
from seatrial.engines.protocol import BuildError

# The daemon passes on its own words and the registry's, with no code for the cause.
_CAUSES = {
    r"verification failed|unexpected commit digest|digest mismatch|not match.* digest": (
        "What {registry} sent does not have the digest that it should. Run `docker image prune`, "
        "which drops such downloads, and rerun. If it happens again, tell the registry's owner."
    ),
    r"unexpected EOF|short read|connection reset|unexpected commit size": (
        "The download was cut short. Check your network, and rerun."
    ),
    r"no match.* (manifest|platform)|specified platform|no image found in": (
        "It is not published for that platform. Name one that it has, with FROM --platform."
    ),
    r"unauthorized|denied|no basic auth|authenticat|authoriz|forbidden": (
        "Either it is private, or its name is wrong. Run `docker login {registry}`, or correct it."
    ),
    r"manifest unknown|not found|name unknown": (
        "{registry} has no such tag or digest. Correct the name."
    ),
    r"toomanyrequests|too many requests": "Wait, or run `docker login {registry}` for more pulls.",
    r"": "Check its name, and that the daemon can reach {registry}.",
}


def pull(
    name: str,
    platform: Platform | None,
    activities: Activities,
    timeout: float | None,
    cancel: Cancel,
) -> None:
    def start(own: docker.APIClient) -> Events:
        events: Events = own.pull(
            name,
            stream=True,
            decode=True,
            auth_config=_as_sent(login),
            platform=platform and str(platform),
        )
        return events

    try:
        registry = auth.resolve_repository_name(name)[0]
    except (InvalidRepository, IndexError):
        raise BuildError(f"{name} is not the name of an image. Correct it.") from None
    login = find_login(registry)
    progress = Progress(name)
    with activities.doing(progress.describe):
        failure = follow(f"pull {name}", start, progress.note, timeout, cancel)
    if failure:
        advice = next(
            text for sign, text in _CAUSES.items() if re.search(sign, failure, re.IGNORECASE)
        )
        advice = advice.format(registry=registry)
        unsent = f"No login was sent: {login.problem}. " if login.problem else ""
        raise BuildError(f"The image {name} could not be pulled: {failure}. {unsent}{advice}")


def _as_sent(login: Login) -> dict[str, str]:
    sent = dict(zip(("username", "password"), login.password or (), strict=False))
    return sent | {"identitytoken": login.refresh_token} if login.refresh_token else sent


@dataclass
class Progress:
    name: str
    layers: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The bytes that have arrived, and all the bytes, of each layer that has begun."""

    def note(self, event: Event) -> None:
        layer, detail = event.get("id", ""), event.get("progressDetail") or {}
        if event.get("status") == "Downloading" and detail.get("total"):
            self.layers[layer] = detail.get("current", 0), detail["total"]
        elif event.get("status") == "Download complete" and layer in self.layers:
            self.layers[layer] = self.layers[layer][1], self.layers[layer][1]

    def describe(self) -> str:
        layers = list(self.layers.values())
        done, total = (sum(sizes[n] for sizes in layers) / 1e6 for n in (0, 1))
        return f"pulling {self.name}" + (f": {done:.1f} of {total:.1f} MB" if layers else "")
