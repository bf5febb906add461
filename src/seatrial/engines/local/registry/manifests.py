"""The documents that describe an image, as far as a trial depends on them."""

from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, ValidationError

from seatrial.engines.build import platforms
from seatrial.engines.local.registry.errors import PullError
from seatrial.engines.local.registry.names import DIGEST

ACCEPTED = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)
# Every processor of its architecture runs these.
_BASELINES = (None, "", "v1", "v8")

Document = TypeVar("Document", bound=BaseModel)


class Platform(BaseModel):
    os: str
    architecture: str
    variant: str | None = None

    def __str__(self) -> str:
        return "/".join(filter(None, (self.os, self.architecture, self.variant)))


class Descriptor(BaseModel):
    digest: Annotated[str, Field(pattern=f"^(?:{DIGEST})$")]
    size: Annotated[int, Field(ge=0)]
    platform: Platform | None = None


class Index(BaseModel):
    manifests: list[Descriptor] | None = None
    """None if the document is an image's own manifest."""

    def native(self, name: str) -> Descriptor:
        listed = self.manifests or []
        fitting = [
            one for one in listed if not one.platform or platforms.is_native(str(one.platform))
        ]
        if not fitting:
            # Attestations are listed with an unknown platform.
            others = {str(one.platform) for one in listed} - {"unknown/unknown"}
            raise platforms.foreign(f"The image {name}", ", ".join(sorted(others)) or "no platform")
        return min(
            fitting, key=lambda one: not one.platform or one.platform.variant not in _BASELINES
        )


class Manifest(BaseModel):
    config: Descriptor
    layers: list[Descriptor]


class Healthcheck(BaseModel):
    test: list[str] | None = Field(None, alias="Test")


class Defaults(BaseModel):
    """What the image's own Dockerfile set."""

    env: list[str] | None = Field(None, alias="Env")
    user: str | None = Field(None, alias="User")
    workdir: str | None = Field(None, alias="WorkingDir")
    entrypoint: list[str] | None = Field(None, alias="Entrypoint")
    shell: list[str] | None = Field(None, alias="Shell")
    triggers: list[str] | None = Field(None, alias="OnBuild")
    healthcheck: Healthcheck | None = Field(None, alias="Healthcheck")


class Configuration(Platform):
    config: Defaults | None = None


def read(kind: type[Document], data: bytes) -> Document:
    try:
        return kind.model_validate_json(data)
    except ValidationError:
        raise PullError(
            f"its {kind.__name__.lower()} is not that of an OCI or Docker image. "
            "Check the name. If the image is very old, push it again with a newer Docker."
        ) from None
