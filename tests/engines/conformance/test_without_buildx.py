"""The tests of builds once more, on a Docker that has no buildx."""

import pytest

from .test_builds import TestBuilds  # noqa: F401
from .test_newer_dockerfiles import *  # noqa: F403

pytestmark = [pytest.mark.docker, pytest.mark.release]


@pytest.fixture
def engine_name(without_buildx):
    return "docker"
