"""A Node project, installed with npm."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from seatrial._util.errors import SeatrialError
from seatrial.commits.change import Change
from seatrial.commits.recipe import Files, Probe, Recipe, UnfitError, filled, of_the_day
from seatrial.commits.repository import Commit

_LISTS = (
    *("dependencies", "devDependencies", "optionalDependencies", "peerDependencies"),
    *("peerDependenciesMeta", "overrides"),
)
_SETTINGS = (
    *("package.json", "node_modules", ".mocharc*", ".taprc", ".babelrc*", "tsconfig*.json"),
    *(f"{tool}.config.*" for tool in ("jest", "vitest", "vite", "ava", "babel")),
    # A runner finds its own tests. One more could stop it, or change the names of the others.
    *("*[._-]test.*[jt]s", "*[._-]spec.*[jt]s", "*.test.[jt]sx", "test[._-]*[jt]s"),
    *("__tests__", "__mocks__"),
)
# A folder of links, since runners keep their caches in it.
_PACKAGES = (
    "mkdir node_modules\n"
    "find /node_modules -mindepth 1 -maxdepth 1 ! -name .cache -exec ln -s -t node_modules {} +\n"
)
_JEST_AS_TAP = (
    'for (const file of require(process.env.REPORT + ".json").testResults) '
    "for (const test of file.assertionResults) "
    'console.log(test.status == "passed" ? "ok -" : test.status == "failed" ? "not ok -" '
    ': "ok # SKIP", file.name.slice(5), test.fullName.replace(/\\s/g, " "))'
)
# Mocha refuses an option that it does not know.
_SINCE_MOCHA_6 = '$(mocha --version | grep -q "^[0-5][.]" || echo --no-bail --exit)'
# For each runner, the words that start it, and how to have it report each test.
_RUNNERS = {
    r"vitest( run)?": 'vitest run {} --reporter=default --reporter=junit --outputFile="$REPORT"',
    r"jest": (
        "jest {} --ci --coverage=false --json --outputFile=$REPORT.json; "
        f"[ -f $REPORT.json ] && node -e '{_JEST_AS_TAP}' > $REPORT"
    ),
    r"_?mocha": f'mocha {{}} {_SINCE_MOCHA_6} --reporter xunit -O output="$REPORT"',
    r"ava": 'ava {} --tap | tee "$REPORT"',
    r"(?P<program>node|tsx)(?P<options>( \S+)*?) --test": "{program} --test --test-reporter=tap {}",
    r"tape": "tape {}",
    r"tap": "tap {} --reporter=tap",
}
_PLAIN_SCRIPT = {r"node": "node {}"}
_DROPPED = re.compile(
    r"\s(--(test-)?reporter(-destination)?|-R)[ =]\S+"
    r"|\s(--bail|-b|--coverage|--watch\w*|--verbose|--run)(?!\S)"
)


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
    if "jest.config.ts" in commit.after:  # Jest reads it with a package that it does not ask for.
        needs["devDependencies"].setdefault("ts-node", "*")
    files = {"package.json": json.dumps(needs, indent=2).encode() + b"\n"}
    probes = [_probe(commit, image, files, day) for day in ("", f"{commit.date:%FT%TZ}")]
    is_built = "build" in new.get("scripts", {}) and re.match(
        r"(\./)?(dist|build|lib|out)/", str(new.get("main"))
    )
    has_main = str(new.get("main")).removeprefix("./") in commit.after
    build = "npm run build; " if is_built and not has_main else ""
    return Recipe(
        [test or build + _command(change)],
        probes=probes,
        settings=_SETTINGS,
        before_tests=_PACKAGES,
    )


def _probe(commit: Commit, image: str, files: Files, moment: str) -> Probe:
    lock = commit.after.get("package-lock.json")
    before = f" --before {moment}" if moment else ""
    verb = f"install --package-lock-only --omit-lockfile-registry-resolved{before}"
    loose = {**files, "Dockerfile": filled("node.Dockerfile", image=image, verb=verb)}
    loose |= {"package-lock.json": lock.data} if lock else {}
    name = _package(commit).get("name")

    def pin(installed: bytes) -> Files:
        if not moment and _holds(installed, name) and not (lock and _holds(lock.data, name)):
            raise UnfitError(f"Today's dependencies bring a later {name}, which may hold the fix.")
        # `npm ci` refuses such a lock where one package asks for the "latest" of another.
        dockerfile = filled("node.Dockerfile", image=image, verb=f"install --no-save{before}")
        return {**files, "package-lock.json": installed, "Dockerfile": dockerfile}

    note = of_the_day(moment[:10]) if moment else ""
    return Probe(loose, "cat /opt/packages/package-lock.json", pin, note)


def _holds(lock: bytes, name: object) -> bool:
    return any(f'{start}{name}": {{'.encode() in lock for start in ('"', "node_modules/"))


def _command(change: Change) -> str:
    steps = list(_steps(_package(change.commit).get("scripts", {}), "test", set()))
    command = _started_by(steps, _RUNNERS) or _started_by(list(_implied(change)), _RUNNERS)
    if command := command or _started_by(steps, _PLAIN_SCRIPT):
        return command
    raise SeatrialError(
        "This project uses none of Vitest, Jest, Mocha, AVA, tap, tape and node --test. "
        "Give the command with --test."
    )


def _started_by(steps: Sequence[str], runners: Mapping[str, str]) -> str | None:
    for words, form in runners.items():
        for step in steps:
            if found := re.search(rf"(?:^|[\s/]){words}(?:\.m?js)?(?=\s|$)(?P<rest>.*)", step):
                named, start = found.groupdict(), step[: found.start() + 1]
                variables = "".join(re.findall(r"\b[A-Z_]+=(?:'[^']*'|\"[^\"]*\"|\S+) ", start))
                if "--experimental-vm-modules" in start and "NODE_OPTIONS" not in variables:
                    variables += "NODE_OPTIONS=--experimental-vm-modules "
                given = _DROPPED.sub("", named.get("options", "") + named["rest"]).strip()
                program = named.get("program", "")
                return variables + form.replace("{program}", program).replace("{}", given)
    return None


def _implied(change: Change) -> Iterator[str]:
    """Where a tool of its own starts the runner, the tests and the dependencies still name it."""
    commit = change.commit
    paths = [p for p in change.tests if p in commit.after and re.search(r"\.[cm]?[jt]sx?$", p)]
    text, files = "\n".join(map(commit.text, paths)), shlex.join(paths)
    imported = set(re.findall(r"""(?:from |require\()["']([\w:]+)["']""", text))
    named = imported | set(_package(commit).get("devDependencies", {}))
    yield from [f"node --test {files}"] if "node:test" in imported else []
    yield from (name for name in ("vitest", "jest", "ava") if name in named)
    yield from (f"{name} {files}" for name in ("mocha", "tape", "tap") if name in named)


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
