"""Functions for paths, files and folders."""

import posixpath
import re
from dataclasses import replace

from seatrial.lint.facts.observations import SCRATCH, resolve
from seatrial.lint.facts.python import access, comparisons, members
from seatrial.lint.facts.python.access import Arguments
from seatrial.lint.facts.python.library.handlers import handles
from seatrial.lint.facts.python.trace import Trace
from seatrial.lint.facts.python.values import UNKNOWN, Text, Value, data_in, text_of


@handles("pathlib.Path pathlib.PurePath pathlib.PosixPath os.path.join")
def _join(trace: Trace, name: str, arguments: Arguments) -> Value:
    return access.joined(arguments.positional, arguments.place)


@handles("os.path.dirname os.path.basename")
def _split_path(trace: Trace, name: str, arguments: Arguments) -> Value:
    part = "parent" if name.endswith("dirname") else "name"
    return members.attribute(trace, arguments.get(0), part, arguments.place)


@handles("os.path.exists os.path.isfile os.path.isdir os.path.lexists os.path.islink os.access")
def _exists(trace: Trace, name: str, arguments: Arguments) -> Value:
    path = arguments.get(0)
    return trace.ask(trace.path_fact(path, "exists")) if isinstance(path, Text) else UNKNOWN


@handles("os.stat os.lstat os.path.getsize os.path.getmtime")
def _stat(trace: Trace, name: str, arguments: Arguments) -> Value:
    if isinstance(path := arguments.get(0), Text):
        status = access.file_status(trace, path)
        return status if name.endswith("stat") else UNKNOWN
    return UNKNOWN


@handles("open io.open gzip.open codecs.open")
def _open(trace: Trace, name: str, arguments: Arguments) -> Value:
    return access.open_file(trace, arguments.get(0, "file"), arguments.get(1, "mode"))


@handles(
    "os.makedirs os.mkdir "
    "shutil.copy shutil.copy2 shutil.copyfile shutil.copytree shutil.move os.rename os.symlink"
)
def _write(trace: Trace, name: str, arguments: Arguments) -> Value:
    is_copy = bool(re.search("copy|move$|rename|link$", name)) and len(arguments.positional) > 1
    if is_copy and (source := data_in(access.read_file(trace, arguments.get(0)))):
        trace.inspect(source)
    target = arguments.get(1 if is_copy else 0)
    trace.seen.made.add(resolve(text_of(target), trace.folder))
    return target


@handles("os.listdir os.scandir os.walk glob.glob glob.iglob")
def _list(trace: Trace, name: str, arguments: Arguments) -> Value:
    path = arguments.get(0)
    if name.startswith("glob") and isinstance(path, Text):
        folder, pattern = posixpath.split(path.text)
        return access.list_folder(trace, replace(path, text=folder), "paths", pattern)
    return access.list_folder(trace, path, "other", "**" if name == "os.walk" else "*")


@handles("filecmp.cmp")
def _same_files(trace: Trace, name: str, arguments: Arguments) -> Value:
    one, other = (access.read_file(trace, arguments.get(n)) for n in (0, 1))
    return comparisons.compare(trace, one, "==", other, arguments.place)


@handles("tempfile.mkdtemp tempfile.mktemp tempfile.TemporaryDirectory tempfile.NamedTemporaryFile")
def _scratch(trace: Trace, name: str, arguments: Arguments) -> Value:
    return Text(SCRATCH, arguments.place, is_path=True)


@handles("os.getcwd pathlib.Path.cwd os.chdir")
def _working_folder(trace: Trace, name: str, arguments: Arguments) -> Value:
    if name == "os.chdir":
        trace.folder = resolve(text_of(arguments.get(0)), trace.folder)
    return Text(trace.folder, arguments.place, is_path=True)
