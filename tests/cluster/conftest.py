import pytest

from .fleet import Fleet


@pytest.fixture(scope="module")
def make_fleet(tmp_path_factory, engine_problems):
    pytest.importorskip("distributed")
    engine = next((name for name in ("local", "docker") if not engine_problems[name]), None)
    if engine is None:
        pytest.skip("needs Docker, or Linux user namespaces")
    fleets = []

    def make():
        # A worker takes over its namesake's cache, since the first image is slow to build.
        caches = fleets[0].home if fleets else None
        fleets.append(Fleet(tmp_path_factory.mktemp("fleet"), engine, caches))
        return fleets[-1]

    yield make
    for fleet in fleets:
        fleet.close()
