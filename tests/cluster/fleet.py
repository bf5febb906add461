"""A real Dask scheduler and worker processes on loopback, each with folders of its own.

A benchmark uses it too.
"""

import json
import os
import subprocess
import sys

from ..waiting import wait_until


class Fleet:
    def __init__(self, home, engine, caches=None):
        self.home, self.engine, self.processes = home, engine, {}
        self.caches = caches or home
        file = home / "scheduler.json"
        options = ["--port", "0", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self._start("scheduler", ["scheduler", *options, "--scheduler-file", str(file)], {})
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add(self, *names, env=()):
        """Start workers with one thread each, and wait until they have joined."""
        options = ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--memory-limit", "0"]
        options += ["--dashboard-address", "127.0.0.1:0"]
        for name in names:
            own = {"SEATRIAL_ENGINE": self.engine, "WORKER_NAME": name, **dict(env)}
            self._start(name, ["worker", self.address, "--name", name, *options], own)
        for name in names:
            wait_until(lambda: "Registered to" in self.log(name))  # noqa: B023

    def log(self, name):
        return (self.home / f"{name}.log").read_text()

    def cache(self, name):
        return self.caches / name / "cache"

    def kill(self, name):
        self.processes[name].kill()
        self.processes.pop(name).wait()

    def close(self):
        for name in reversed(list(self.processes)):
            self.kill(name)

    def _start(self, name, words, env):
        folder = self.home / name
        folder.mkdir(exist_ok=True)
        own = {"SEATRIAL_CACHE_DIR": str(self.cache(name)), "TMPDIR": str(folder)}
        own["OPENAI_API_KEY"] = f"key-of-the-worker-{name}"
        with (self.home / f"{name}.log").open("wb") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1"],
                cwd=folder,
                env={**os.environ, **own, **env},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
