"""The login that ``docker login`` stored for one registry."""

import shutil
from dataclasses import dataclass, field

from docker import auth
from docker.errors import DockerException


@dataclass(frozen=True)
class Login:
    password: tuple[str, str] | None = field(default=None, repr=False)
    """With its user's name."""
    refresh_token: str | None = field(default=None, repr=False)
    problem: str = ""
    """Why none could be read. That matters only if the image turns out to need one."""

    @property
    def exists(self) -> bool:
        return bool(self.password or self.refresh_token)


def find_login(host: str) -> Login:
    """Only this registry's credential helper is run."""
    source = "Docker's config.json"
    try:
        config = auth.load_config()
        if helper := config.get_credential_store(host):
            source = f"docker-credential-{helper}"
            if not shutil.which(source):
                return Login(problem=f"{source}, which holds your logins, is not on PATH")
        stored = config.resolve_authconfig(host) or {}
    except (DockerException, ValueError, LookupError, TypeError, AttributeError):
        # The error's own text may quote a secret.
        return Login(problem=f"your login could not be read from {source}")
    found = {key.lower(): value for key, value in stored.items()}
    password = (found["username"], found["password"]) if found.get("username") else None
    return Login(password, found.get("identitytoken"))
