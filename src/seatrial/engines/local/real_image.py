"""A pulled image as the start of a build."""

import io
from pathlib import Path

from seatrial._util.cancel import Cancel
from seatrial._util.tree import Entry, join
from seatrial.engines.archive import pack
from seatrial.engines.build.recipe import NO_HEALTHCHECK, BuildStage, layer_key, make_folder
from seatrial.engines.local.pull import Pulled
from seatrial.engines.local.sandbox import NETWORK_FILES, RESOLVER
from seatrial.engines.local.store import Store
from seatrial.engines.local.unpack import require_room, unpack
from seatrial.engines.served.sandbox import LocalImage, ServedSandbox

_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_APT_SETTINGS = "/etc/apt/apt.conf.d"
# Docker adds the same to every container. No link of the image's can then redirect a mount.
_MOUNT_POINTS = (
    *(Entry(path, "dir", mode=0o755) for path in ("/dev", "/proc", "/sys")),
    *(Entry(path) for path in (*NETWORK_FILES, "/.dockerenv")),
    Entry("/etc/mtab", "link", b"/proc/mounts"),
)


def stage_of(pulled: Pulled, store: Store, cancel: Cancel) -> BuildStage:
    layers, defaults = [store.place_of(key) for key in pulled.keys], pulled.defaults
    require_room(len(layers) + 1)

    def add_mount_points(draft: Path) -> None:
        unpack(store, layers, io.BytesIO(pack(_MOUNT_POINTS)), draft, cancel.check)

    key = layer_key(pulled.digest, pulled.keys, store.ids, _MOUNT_POINTS)
    test = defaults.healthcheck and defaults.healthcheck.test
    image = LocalImage(
        key,
        user=defaults.user or "",
        workdir=join("/", defaults.workdir or ""),
        entrypoint=tuple(defaults.entrypoint or ()),
        approximations=(NO_HEALTHCHECK,) if test and test != ["NONE"] else (),
        layers=(*layers, store.layer(key, add_mount_points, cancel)),
        env={"PATH": _DEFAULT_PATH} | dict(one.partition("=")[::2] for one in defaults.env or ()),
        on_host=False,
    )
    shell, triggers = defaults.shell or BuildStage.shell, tuple(defaults.triggers or ())
    return BuildStage(image, shell=shell, triggers=triggers)


def without_mount_points(tree: list[Entry]) -> list[Entry]:
    """A stage's files from its top, less those that are there only so that it can be started."""
    added = {(entry.path[1:], entry.kind, entry.data) for entry in _MOUNT_POINTS}
    added |= {(path[1:], "file", text.encode()) for path, text in NETWORK_FILES.items()}
    kept = [e for e in tree if (e.path, e.kind, e.data) not in added and e.path != RESOLVER[1:]]
    if len(tree) < 2 or len(kept) == len(tree):  # One that is named outright is the author's wish.
        return tree
    has_own = tree[0].path != "." or any(entry.path.startswith("etc/") for entry in kept)
    return [entry for entry in kept if has_own or entry.path != "etc"]


def prepare(sandbox: ServedSandbox, workdir: str, *, has_other_users: bool) -> None:
    make_folder(sandbox, workdir)
    if not has_other_users and sandbox.is_folder(_APT_SETTINGS):
        # Otherwise apt changes to a user of its own, to download.
        sandbox.put([Entry(f"{_APT_SETTINGS}/99-one-user", data=b'APT::Sandbox::User "root";\n')])
