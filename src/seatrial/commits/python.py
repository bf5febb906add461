"""A Python project, whose tests pytest runs. It runs unittest's too."""

import re
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from seatrial.commits.change import Change
from seatrial.commits.parts import is_a_test
from seatrial.commits.recipe import Files, Probe, Recipe, filled, of_the_day
from seatrial.commits.repository import Commit

_PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.10", "3.9", "3.8")
# The pip that can install a day's versions needs 3.9.
_NEWEST_UNTIL = {"3.9": "2021-10-04", "3.10": "2022-10-24"}
_PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg")
_SETTINGS = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini"),
    *("pyproject.toml", "setup.cfg", "sitecustomize*", "usercustomize*", "*.dist-info"),
    *("*.egg-info", "*.pth", "__pycache__"),
)
_USUAL_NAME = re.compile(r"(^|/)test_[^/]*$|_test\.py$")
_FOR_TESTS = ("test", "tests", "testing")
_REQUIREMENTS = re.compile(r"(?:[\w-]+/)?[\w.-]*\.(txt|in)")
_VERSIONS_FROM_GIT = {
    r"setuptools.scm|hatch.vcs|flit.scm": "SETUPTOOLS_SCM_PRETEND_VERSION",
    r'source = "scm"': "PDM_BUILD_SCM_VERSION",
    r"\bpbr\b": "PBR_VERSION",
    r"poetry-dynamic-versioning": "POETRY_DYNAMIC_VERSIONING_BYPASS",
}
# -I keeps the project's folder from the front of the path, where it could stand in for pytest.
_PYTEST = (
    'python -I -m pytest -q --tb=short -o addopts= -o junit_family=xunit1 --junitxml="$REPORT" '
    "-p no:cacheprovider --continue-on-collection-errors --rootdir=/app"
)
_OLD = timedelta(days=180)


def is_python(change: Change) -> bool:
    return any(path.endswith(".py") for path in change.tests) or (
        not change.commit.text("package.json") and any(map(change.commit.text, _PACKAGING))
    )


def python_images(commit: Commit) -> list[str]:
    """The usual one that the project allows, and then any older one that was the newest then."""
    text = "\n".join(map(commit.text, _PACKAGING))
    stated = re.search(r"""(?:requires-python|python_requires)\s*=\s*["']?([^"'\n]+)""", text)
    allowed = list(_PYTHONS)
    with suppress(InvalidSpecifier):
        wanted = SpecifierSet(stated[1] if stated else "")
        allowed = [one for one in _PYTHONS if f"{one}.9" in wanted] or allowed
    older = [one for one, end in _NEWEST_UNTIL.items() if f"{commit.date:%F}" < end]
    versions = dict.fromkeys([allowed[0], *[one for one in older if one in allowed][:1]])
    return [f"python:{one}-slim" for one in versions]


def python_recipe(change: Change, images: Sequence[str]) -> Recipe:
    commit = change.commit
    text = "\n".join(commit.text(name, before=True) for name in _PACKAGING)
    names = (name for sign, name in _VERSIONS_FROM_GIT.items() if re.search(sign, text))
    variables = "".join(f"ENV {name}={commit.version}\n" for name in names)
    values = [{"image": image, "variables": variables} for image in images]
    probes = [_probe(change, values[0], "")]
    if commit.date < datetime.now(UTC) - _OLD:
        probes += [_probe(change, one, f"{commit.date + timedelta(days=1):%F}") for one in values]
    commands = [f"{_PYTEST} {shlex.join(paths)}" for paths in _selections(change)]
    return Recipe(list(dict.fromkeys(commands)), probes=probes, settings=_SETTINGS)


def _selections(change: Change) -> Iterator[list[str]]:
    """All the tests beside those that changed, and then those alone."""
    commit = change.commit
    modules = {p: r for p, r in change.roots.items() if p in commit.after and p.endswith(".py")}
    usual = [path for path in modules if _USUAL_NAME.search(path)]
    odd = [
        path
        for path in modules
        if path not in usual and (path in change.tests or not usual) and _has_tests(commit, path)
    ]
    runnable = {path: modules[path] for path in (*usual, *odd)}
    changed = [path for path in change.tests if path in runnable]
    roots = {change.roots[path] for path in change.tests} & set(runnable.values())
    roots = roots - runnable.keys() or set(runnable.values())
    files = [path for path, root in runnable.items() if root in roots or path in changed]
    # pytest finds a file of another name only if it is given, and its folder is not.
    yield sorted(files if odd else {runnable[path] for path in files})
    yield from [changed] if changed else []


def _has_tests(commit: Commit, path: str) -> bool:
    if path.endswith(("__init__.py", "conftest.py")):
        return False
    return is_a_test(path) or bool(re.search(r"(?m)^\s*(async )?def test", commit.text(path)))


def _probe(change: Change, values: dict[str, str], day: str) -> Probe:
    """It installs for both trees, since the fix may add a dependency or drop one."""
    commit, has_package = change.commit, _is_a_package(change.commit)
    needs = dict.fromkeys([*_needs(commit, before=True), *_needs(commit, before=False)])
    fixed = {
        path: commit.after[path].data
        for path in change.commit.changed
        if path in commit.after and (path in _PACKAGING or "requirements" in path)
    }
    script = filled(
        "probe.sh.in",
        day=day,
        extras=shlex.quote(f"[{','.join(_extras(commit))}]" if has_package else ""),
        needs=shlex.join(needs),
    )
    files = {"Dockerfile": filled("probe.Dockerfile", **values), "probe/install.sh": script}
    files |= {f"probe/fixed/{path}": data for path, data in fixed.items()}
    note = of_the_day(day) if day else ""
    command = "python -m pip freeze --all --exclude-editable --exclude pip"
    return Probe(files, command, partial(_pinned, values, has_package), note)


def _pinned(values: dict[str, str], has_package: bool, listing: bytes) -> Files:
    pins = re.findall(rb"(?m)^[\w.-]+==\S+\n", listing)
    install = "RUN pip install --no-cache-dir --no-deps -e .\n" if has_package else ""
    dockerfile = filled("python.Dockerfile", install=install, **values)
    return {"Dockerfile": dockerfile, "requirements.txt": b"".join(pins)}


def _is_a_package(commit: Commit) -> bool:
    return "setup.py" in commit.before or bool(
        {"project", "build-system"} & _project(commit, before=True).keys()
    )


def _extras(commit: Commit) -> list[str]:
    """pip passes over an extra that is not there. ``dev`` is heavy, so it is a last resort."""
    text = "\n".join(map(commit.text, _PACKAGING))
    has_own = re.search(r"""(?m)(^\s*|["'])(tests?|testing)["']?\s*[=:]""", text)
    return list(_FOR_TESTS) if has_own else [*_FOR_TESTS, "dev"]


def _needs(commit: Commit, *, before: bool) -> Iterator[str]:
    """What the tests need, beyond the package's own metadata. Each is one argument for pip."""
    project, tree = _project(commit, before=before), commit.before if before else commit.after
    poetry = project.get("tool", {}).get("poetry", {})
    groups = {name: one.get("dependencies", {}) for name, one in poetry.get("group", {}).items()}
    groups |= {"dev": poetry["dev-dependencies"]} if "dev-dependencies" in poetry else {}
    groups |= project.get("dependency-groups", {})
    for name in [name for name in _FOR_TESTS if name in groups] or ["dev"]:
        yield from (one for one in groups.get(name, ()) if isinstance(one, str))
    files = [
        p for p in tree if _REQUIREMENTS.fullmatch(p) and "requirements" in p and "doc" not in p
    ]
    for_tests = [p for p in files if "test" in p] or [p for p in files if "dev" in p]
    chosen = [path for path in ("requirements.txt", *for_tests) if path in files]
    yield from (f"-r{path}" for path in chosen if path[:-2] + "txt" not in chosen)
    block = re.search(
        r"(?m)^\[testenv\](?:\n(?!\[).*)*?\ndeps *=(.*(\n[ \t].*)*)", commit.text("tox.ini")
    )
    yield from re.findall(r"(?m)^\s*([A-Za-z][\w.\[\]<>=!~, -]*)$", block[1] if block else "")


def _project(commit: Commit, *, before: bool) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(commit.text("pyproject.toml", before=before))
    return {}
