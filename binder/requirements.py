"""Write what pyproject.toml needs to build and to run, as two files for pip."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())
Path("build.txt").write_text("\n".join(project["build-system"]["requires"]))
Path("run.txt").write_text("\n".join(project["project"]["dependencies"]))
