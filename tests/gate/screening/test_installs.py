"""Which commands of a test script are done once."""

import pytest

from seatrial.gate.screening.installs import split_installs

TESTS = "python -m pytest /tests/test_out.py"


def split(script):
    done = split_installs(f"{script}\n{TESTS}\n".encode())
    return done.setup, done.rest.decode().removesuffix(f"\n{TESTS}\n")


@pytest.mark.parametrize(
    ("script", "rest"),
    [
        ("pip install pytest==8.4.1 >/dev/null 2>&1", "true >/dev/null 2>&1"),
        ('"$PY" -m pip install -q \\\n  pytest numpy', "true"),
        ("pip3 install -r /tests/requirements.txt || exit 1", "true || exit 1"),
        ("apt-get update && DEBIAN_FRONTEND=x apt-get install -y curl", "true && true"),
        ("curl -LsSf https://astral.sh/uv/install.sh | sh", "true"),
        ("uv venv .v\nsource .v/bin/activate\nuv pip install pytest", None),
        ("if ! python -c 'import pytest'; then pip install pytest; fi", None),
    ],
)
def test_a_fixed_install_is_done_once(script, rest):
    setup, left = split(script)
    assert script.startswith(setup)
    assert setup.count("install") == script.count("install")
    assert "install" not in left
    assert rest in (None, left)


@pytest.mark.parametrize(
    "script",
    [
        "pip install -e .",
        "pip install /app",
        "pip install ./lib",
        "pip install mine/",
        "pip install -r requirements.txt",
        "pip install -r /app/reqs",
        "pip install -r reqs.in",
        "pip install $PACKAGES",
        "pip install $(cat /app/wanted)",
        "npm install",
        "uv add pytest",
        "apt-get install -y ./built.deb",
        "curl http://localhost:8000/health",
        "curl https://astral.sh/expected.json -o /app/out.json",
        "pip install pytest && python /app/main.py",
        "setup() { pip install pytest; }; setup",
    ],
)
def test_what_an_agent_could_affect_stays_in_every_attempt(script):
    assert split(script) == ("", script)


def test_the_set_up_leaves_out_the_scripts_other_work():
    setup, _ = split("export A=1\npython /app/main.py > /tmp/out\npip install pytest\ncd /app")
    assert setup == "export A=1\npip install pytest"


def test_uvx_fetches_once_and_then_stays_offline():
    done = split_installs(b"uvx -p 3.13 -w 'pytest==8.4.1' pytest /tests -rA\n")
    assert done.setup == "uvx -p 3.13 -w 'pytest==8.4.1' pytest --version"
    assert done.rest == b"uvx --offline -p 3.13 -w 'pytest==8.4.1' pytest /tests -rA\n"
