"""A real image registry on loopback, and images to put in it."""

import gzip
import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import requests

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
LOGIN = ("ada", "open sesame")
OCI = "application/vnd.oci.image"

# The registry takes only bcrypt. This is LOGIN at the lowest cost.
_HTPASSWD = "ada:$2b$04$Hf9ZF6Lyb1/SuQLKt48CdeijT3e1x2d7lkSlyp67JA8oy/vnn.1n6\n"


def digest_of(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def layer(members):
    """A tar archive. A member is a file's text or bytes, or a dict of `TarInfo`'s fields.

    A name that ends with a slash is a folder, and the dict's ``data`` is a file's content.
    """
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, member in members.items():
            fields = dict(member) if isinstance(member, dict) else {"data": member}
            data, info = fields.pop("data", b""), tarfile.TarInfo(name)
            data = data.encode() if isinstance(data, str) else data
            info.size = len(data)
            if name.endswith("/"):
                info.type, info.mode = tarfile.DIRTYPE, 0o755
            for field, value in fields.items():
                setattr(info, field, value)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def _gzip(data):
    return gzip.compress(data, 1, mtime=0)


@dataclass
class Registry:
    host: str
    """As it is written in an image's name."""
    folder: Path
    login: tuple[str, str] | None = None

    def push(self, name, layers, config=(), architecture=ARCHITECTURE, packing=("+gzip", _gzip)):
        """Store ``repository:tag`` from tar archives, and return its manifest's descriptor."""
        repository, (suffix, pack) = name.partition(":")[0], packing
        system = {"architecture": architecture, "os": "linux"}
        rootfs = {"type": "layers", "diff_ids": list(map(digest_of, layers))}
        settings = json.dumps({**system, "config": dict(config), "rootfs": rootfs}).encode()
        kind = f"{OCI}.layer.v1.tar{suffix}"
        manifest = {
            "config": self._push_blob(repository, settings, f"{OCI}.config.v1+json"),
            "layers": [self._push_blob(repository, pack(data), kind) for data in layers],
        }
        return {**self._push_manifest(name, "manifest", manifest), "platform": system}

    def push_index(self, name, descriptors):
        return self._push_manifest(name, "index", {"manifests": descriptors})

    def stored(self, digest):
        """The file in which the registry keeps a blob or a manifest."""
        code = digest.removeprefix("sha256:")
        return self.folder / "docker/registry/v2/blobs/sha256" / code[:2] / code / "data"

    def _push_blob(self, repository, data, kind):
        upload = self._send("POST", f"/v2/{repository}/blobs/uploads/").headers["Location"]
        self._send("PUT", upload, data=data, params={"digest": digest_of(data)})
        return {"mediaType": kind, "digest": digest_of(data), "size": len(data)}

    def _push_manifest(self, name, noun, fields):
        (repository, _, tag), kind = name.partition(":"), f"{OCI}.{noun}.v1+json"
        data = json.dumps({"schemaVersion": 2, "mediaType": kind, **fields}).encode()
        path = f"/v2/{repository}/manifests/{tag or 'latest'}"
        self._send("PUT", path, data=data, headers={"Content-Type": kind})
        return {"mediaType": kind, "digest": digest_of(data), "size": len(data)}

    def _send(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env, session.auth = False, self.login
            reply = session.request(method, f"http://{self.host}{path}", timeout=120, **options)
        assert reply.ok, reply.text
        return reply


@contextmanager
def serving(folder, *, needs_login=False):
    """Run ``docker-registry`` on a free port of loopback, with its files in ``folder``."""
    settings = {
        "version": "0.1",
        "log": {"accesslog": {"disabled": True}},
        "storage": {"filesystem": {"rootdirectory": str(folder)}},
        "http": {"addr": "127.0.0.1:0", "relativeurls": True},
    }
    if needs_login:
        (folder / "htpasswd").write_text(_HTPASSWD)
        settings["auth"] = {"htpasswd": {"realm": "tests", "path": str(folder / "htpasswd")}}
    (folder / "config.yml").write_text(json.dumps(settings))
    argv, log = ["docker-registry", "serve", folder / "config.yml"], folder / "log"
    with log.open("w") as file, subprocess.Popen(argv, stdout=file, stderr=file) as server:
        try:
            while not (listening := re.search(r"listening on ([\d.:]+)\"", log.read_text())):
                assert server.poll() is None, log.read_text()
                time.sleep(0.02)
            yield Registry(listening[1], folder, LOGIN if needs_login else None)
        finally:
            server.kill()


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("registry")) as found:
        yield found


@pytest.fixture(scope="session")
def private_registry(tmp_path_factory):
    """It answers only to `LOGIN`."""
    with serving(tmp_path_factory.mktemp("private"), needs_login=True) as found:
        yield found
