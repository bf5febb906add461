"""The layers that make the host's system folders stand in for a base image."""

import grp
import os
import pwd
import re
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from seatrial.engines.local.inside.init import HOSTNAME

# Only these parts of /etc are copied. A list of what to leave out could never name every secret.
_ETC = """
    adduser.conf alternatives apt/apt.conf.d apt/keyrings apt/preferences.d apt/sources.list
    apt/sources.list.d apt/trusted.gpg apt/trusted.gpg.d bash.bashrc bashrc ca-certificates
    ca-certificates.conf crypto-policies debconf.conf debian_version default/useradd dpkg fonts
    inputrc java* ld.so.cache ld.so.conf ld.so.conf.d locale.alias localtime login.defs magic
    mime.types os-release pam.d perl pki/ca-trust pki/tls/cert.pem pki/tls/certs protocols
    python3* security shells skel ssl/cert.pem ssl/certs ssl/openssl.cnf services terminfo
    timezone
""".split()
_PACKAGE_STATE = """
    var/cache/debconf/templates.dat var/lib/dpkg/alternatives var/lib/dpkg/info/format
    var/lib/dpkg/statoverride var/lib/dpkg/triggers var/lib/pam
""".split()
_SECRET = re.compile(rb"://[^/\s]+@|PRIVATE KEY-----")
_FOLDERS = """
    dev etc home media mnt opt proc root run srv tmp usr var/cache/apt/archives/partial
    var/cache/debconf var/lib/apt/lists/partial var/lib/dpkg/updates var/log/apt var/mail
    var/spool var/tmp
""".split()
_USR_LOCAL = ("bin", "etc", "include", "lib", "sbin", "share", "src")
_USR_LINKS = ("bin", "sbin", "lib", "lib32", "lib64")
_CERTIFICATE_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")
_OWN_AUTHORITIES = Path("/usr/local/share/ca-certificates")
_FIRST_PERSONAL_ID, _NOBODY = 1000, 65534


def base_environment() -> dict[str, str]:
    env = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
    # Builds go out by way of the host, so they must trust the authorities that the host trusts.
    if bundle := next((name for name in _CERTIFICATE_BUNDLES if Path(name).exists()), None):
        env |= {"SSL_CERT_FILE": bundle, "PIP_CERT": bundle}
    return env


def write_layout(layer: Path) -> None:
    """The lowest layer: empty folders. It is enough to run a command."""
    for name in _FOLDERS:
        make_folder(layer, f"root/{name}")
    for name, mode in (("tmp", 0o1777), ("var/tmp", 0o1777), ("root", 0o700)):
        (layer / "root" / name).chmod(mode)
    for name in _USR_LINKS:
        if Path("/", name).is_symlink():
            (layer / "root" / name).symlink_to(Path("/", name).readlink())
    (layer / "root/var/run").symlink_to("/run")
    # A file between two folders of one name stops an overlay from merging them.
    (make_folder(layer, "usr") / "local").touch()


def write_system(layer: Path) -> None:
    """The host's harmless settings. `programs` adds the records of its packages."""
    etc = make_folder(layer, "root/etc")
    sources = [path for pattern in _ETC for path in Path("/etc").glob(pattern)]
    for source in (*sources, *(Path("/", name) for name in _PACKAGE_STATE)):
        make_folder(layer, f"root{source.parent}")
        _copy_public(source, layer / f"root{source}")
    for name, text in _generated_settings():
        make_folder(etc, str(Path(name).parent))
        (etc / name).write_text(text)
        (etc / name).chmod(0o600 if "shadow" in name else 0o644)
    (etc / "mtab").symlink_to("/proc/mounts")
    for name in _USR_LOCAL:
        make_folder(layer, f"usr/local/{name}")
    # Upgrading ca-certificates rebuilds the bundle, and takes the host's own authorities from here.
    _copy_public(_OWN_AUTHORITIES, layer / _OWN_AUTHORITIES.relative_to("/"))
    if os.geteuid() != 0:
        _mirror_usr(layer)


def write_python(layer: Path) -> None:
    """An empty environment of the running Python, at /usr/local as in the official image."""
    prefix, version = _python_place(), "{}.{}".format(*sys.version_info)
    make_folder(layer, "root")
    for _, target in python_binds():
        make_folder(layer, f"root{target}")
    if (home := layer / "root/root").exists():
        home.chmod(0o711)  # Python is installed below it, and every user must reach that.
    make_folder(layer, f"usr/local/lib/python{version}/site-packages")
    (layer / "usr/local/pyvenv.cfg").write_text(
        f"home = {prefix}/bin\ninclude-system-site-packages = false\n"
    )
    (layer / "usr/local/pyvenv.cfg").chmod(0o644)
    programs = make_folder(layer, "usr/local/bin")
    for name in ("python", "python3", f"python{version}"):
        (programs / name).symlink_to(f"{prefix}/bin/python{version}")
    for library in Path(sys.base_prefix, "lib").glob("libpython*.so*"):
        (layer / "usr/local/lib" / library.name).symlink_to(f"{prefix}/lib/{library.name}")


def python_binds() -> tuple[tuple[str, str], ...]:
    """Python's own folders, and no more: its prefix may be somebody's home."""
    prefix = Path(sys.base_prefix).resolve()
    if prefix.is_relative_to("/usr") and not prefix.is_relative_to("/usr/local"):
        return ()
    parts = [name for name in ("bin", "include", "lib", "lib64") if (prefix / name).is_dir()]
    return tuple((str(prefix / name), f"{_python_place()}/{name}") for name in parts)


def package_folders() -> Iterator[str]:
    """Where `python_binds` would show the user's own packages."""
    for source, target in python_binds():
        top = Path(source).resolve()
        for folder in top.glob("python*/site-packages"):
            if folder.resolve() == folder:
                yield f"{target}/{folder.relative_to(top)}"


def _python_place() -> Path:
    # Its usual path, which its libraries are linked against, unless the environment needs that.
    prefix = Path(sys.base_prefix).resolve()
    return Path("/opt/python") if prefix.is_relative_to("/usr/local") else prefix


def make_folder(top: Path, relative: str) -> Path:
    """Make folders that every user of the sandbox can enter, whatever the umask."""
    for part in Path(relative).parts:
        top /= part
        if not top.is_dir():
            top.mkdir()
            top.chmod(0o755)
    return top


def _copy_public(source: Path, target: Path) -> None:
    with suppress(OSError):
        mode = source.lstat().st_mode
        if stat.S_ISLNK(mode):
            target.symlink_to(source.readlink())
        elif stat.S_ISDIR(mode) and mode & stat.S_IROTH:
            make_folder(target.parent, target.name)
            for child in source.iterdir():
                _copy_public(child, target / child.name)
        elif stat.S_ISREG(mode) and mode & stat.S_IROTH and not _holds_a_secret(source):
            shutil.copy2(source, target)


def _holds_a_secret(file: Path) -> bool:
    return not file.is_relative_to("/var") and bool(_SECRET.search(file.read_bytes()))


def _generated_settings() -> Iterator[tuple[str, str]]:
    def is_system(number: int) -> bool:
        return number < _FIRST_PERSONAL_ID or number == _NOBODY

    users = [user for user in pwd.getpwall() if is_system(user.pw_uid)]
    groups = [group for group in grp.getgrall() if is_system(group.gr_gid)]
    rows = (f"{u.pw_name}:x:{u.pw_uid}:{u.pw_gid}::{u.pw_dir}:{u.pw_shell}\n" for u in users)
    yield "passwd", "".join(rows)
    yield "shadow", "".join(f"{user.pw_name}:*:20000:0:99999:7:::\n" for user in users)
    yield "group", "".join(f"{group.gr_name}:x:{group.gr_gid}:\n" for group in groups)
    yield "hosts", f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n"
    yield "hostname", f"{HOSTNAME}\n"
    yield "nsswitch.conf", "passwd: files\ngroup: files\nshadow: files\nhosts: files dns\n"
    yield "resolv.conf", ""
    yield "apt/apt.conf.d/99-one-user", 'APT::Sandbox::User "root";\n'


def _mirror_usr(layer: Path) -> None:
    """Our own empty copy of each folder in /usr. Only then may an ordinary user write in them."""
    for parent, folders, _ in os.walk("/usr"):
        folders[:] = [name for name in folders if (parent, name) != ("/usr", "local")]
        target = layer / parent.lstrip("/")
        target.mkdir(exist_ok=True)
        target.chmod(0o755)
