"""How much a small file may grow to when it is read."""

import io
import zipfile

MAX_UNPACKED_BYTES = 64 << 20
MAX_MEMBERS = 2_000


def open_zip(data: bytes) -> zipfile.ZipFile:
    """Raises ValueError if it is too large. Reading never gives more than a member declares."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = archive.infolist()
    if len(members) > MAX_MEMBERS or sum(one.file_size for one in members) > MAX_UNPACKED_BYTES:
        raise ValueError("It is too large to unpack.")
    # These two are inflated without a limit, whatever size is declared.
    if any(one.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA) for one in members):
        raise ValueError("It cannot be unpacked within a limit.")
    for member in members:
        with archive.open(member) as file:
            file.read(member.file_size + 1)  # A false size fails the checksum here.
    return archive
