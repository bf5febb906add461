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
        fleets.append(Fleet(tmp_path_factory.mktemp("fleet"), engine))
        return fleets[-1]

    yield make
    for fleet in fleets:
        fleet.close()
