"""A Node project, installed with npm."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from seatrial._util.errors import SeatrialError
from seatrial.commits.change import Change
from seatrial.commits.recipe import Files, Probe, Recipe, filled
from seatrial.commits.repository import Commit

_LISTS = ("dependencies", "devDependencies", "optionalDependencies", "overrides")
_SETTINGS = (
    *("package.json", "node_modules", ".mocharc*", ".taprc", ".babelrc*", "tsconfig*.json"),
    *(f"{tool}.config.*" for tool in ("jest", "vitest", "vite", "ava", "babel")),
)
_JEST_AS_TAP = (
    'for (const file of require(process.env.REPORT + ".json").testResults) '
    "for (const test of file.assertionResults) "
    'console.log(test.status == "passed" ? "ok -" : "not ok -", file.name.slice(5), test.fullName)'
)
# For each runner, the words that start it, and how to have it report each test.
_RUNNERS = {
    r"vitest( run)?": 'vitest run {} --reporter=junit --outputFile="$REPORT"',
    r"jest": f"jest {{}} --ci --json --outputFile=$REPORT.json; node -e '{_JEST_AS_TAP}'",
    r"_?mocha": 'mocha {} --no-bail --exit --reporter xunit --reporter-option output="$REPORT"',
    r"ava": "ava {} --tap",
    r"node --test": "node --test --test-reporter=tap {}",
    r"tape": "tape {}",
    r"tap": "tap {} --reporter=tap",
    r"node": "node {}",
}
_DROPPED = re.compile(r"\s(--reporter|-R)[ =]\S+|\s(--bail|-b|--coverage|--watch\w*)(?!\S)")


def is_node(change: Change) -> bool:
    return bool(_package(change.commit))


def node_image(commit: Commit) -> str:
    least = re.search(r"\d+", str(_package(commit).get("engines", {}).get("node", "")))
    version = max(20, int(least[0]) if least else 0)
    return f"node:{version + version % 2}-slim"


def node_recipe(change: Change, image: str, test: str | None) -> Recipe:
    commit = change.commit
    old, new = _package(commit, before=True), _package(commit)
    # Its scripts are left out, since they need files that the install has not got.
    needs = {name: {**old.get(name, {}), **new.get(name, {})} for name in _LISTS}
    files = {"package.json": json.dumps(needs, indent=2).encode() + b"\n"}
    lock = commit.after.get("package-lock.json")
    loose = files | ({"package-lock.json": lock.data} if lock else {})
    verb = "install --omit-lockfile-registry-resolved"
    loose["Dockerfile"] = filled("node.Dockerfile", image=image, verb=verb)
    probe = Probe(loose, "cat /opt/packages/package-lock.json", partial(_pinned, image, files))
    is_built = "build" in new.get("scripts", {}) and re.match(
        r"(\./)?(dist|build|lib|out)/", str(new.get("main"))
    )
    has_main = str(new.get("main")).removeprefix("./") in commit.after
    build = "npm run build; " if is_built and not has_main else ""
    return Recipe(
        [test or build + _command(new)],
        probes=[probe],
        settings=_SETTINGS,
        before_tests="ln -s /node_modules /app/node_modules\n",
    )


def _pinned(image: str, files: Files, lock: bytes) -> Files:
    dockerfile = filled("node.Dockerfile", image=image, verb="ci")
    return {**files, "package-lock.json": lock, "Dockerfile": dockerfile}


def _command(package: dict[str, Any]) -> str:
    steps = list(_steps(package.get("scripts", {}), "test", set()))
    for words, form in _RUNNERS.items():
        for step in steps:
            if found := re.search(rf"(?:^|[\s/]){words}(?=\s|$)(.*)", step):
                variables = "".join(re.findall(r"\b[A-Z_]+=\S+ ", step[: found.start() + 1]))
                return variables + form.replace("{}", _DROPPED.sub("", found.groups()[-1]).strip())
    raise SeatrialError(
        "The test script in package.json runs none of Vitest, Jest, Mocha, AVA, tap, tape and "
        "node --test. Give the command with --test."
    )


def _steps(scripts: dict[str, str], name: str, seen: set[str]) -> Iterator[str]:
    """The commands of a script, and of the scripts that it runs."""
    if name not in seen:
        for step in re.split(r"&&|\|\|?|;", scripts.get(name, "")):
            runs_others = re.match(r"\s*(npm|yarn|pnpm|run-[sp]|npm-run-all)\b", step)
            for other in [w for w in step.split() if w in scripts] if runs_others else ():
                yield from _steps(scripts, other, {*seen, name})
            yield from [] if runs_others else [step]


def _package(commit: Commit, *, before: bool = False) -> dict[str, Any]:
    with suppress(ValueError):
        found = json.loads(commit.text("package.json", before=before))
        return found if isinstance(found, dict) else {}
    return {}
