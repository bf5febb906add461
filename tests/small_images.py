"""Layers of images that are unlike the host, made from a few of its programs."""

import re
import shutil
import subprocess
import tarfile
from functools import cache
from pathlib import Path

from .registry import layer


def program(source, path):
    """The members that put a program at ``path``, with the libraries that it loads."""
    listed = subprocess.run(["ldd", source], capture_output=True, text=True, check=False).stdout
    files = {path: source, **{name[1:]: name for name in re.findall(r"(/\S+) \(0x", listed)}}
    return {name: {"data": Path(file).read_bytes(), "mode": 0o755} for name, file in files.items()}


@cache
def busybox_layer():
    """As in the official image, each command is a hard link to one program."""
    busybox = shutil.which("busybox")
    names = subprocess.check_output([busybox, "--list"], text=True).split()
    link = {"type": tarfile.LNKTYPE, "linkname": "bin/busybox", "mode": 0o755}
    return layer(
        {
            **program(busybox, "bin/busybox"),
            **{f"bin/{name}": link for name in names if name != "busybox"},
            "etc/passwd": "root:x:0:0::/root:/bin/sh\napp:x:1000:1001::/home/app:/bin/sh\n",
            "etc/group": "root:x:0:\napp:x:1001:\n",
            "root/": {"mode": 0o700},
            "tmp/": {"mode": 0o1777},
        }
    )


@cache
def bash_layer():
    return layer(program(shutil.which("bash"), "bin/bash"))
