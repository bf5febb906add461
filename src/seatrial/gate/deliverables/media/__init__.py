"""Pictures, sound, arrays, tables, markup and archives. All are from a sandbox, and untrusted."""

from seatrial.gate.deliverables.media import archives, arrays, pictures, sound
from seatrial.gate.deliverables.media.tables import missing_library, tables_in

__all__ = ["blank", "missing_library", "tables_in"]


def blank(data: bytes) -> bytes | None:
    """The right shape with no content. None if the format is not known."""
    if picture := pictures.read(data):
        return picture.write(picture.pixels * 0)
    if clip := sound.read(data):
        return clip.write(bytes([clip.silence]) * len(clip.frames))
    if found := arrays.read(data):
        return found.write({name: arrays.zeros(array) for name, array in found.by_name.items()})
    for table in tables_in(data)[:1]:
        return table.write(table.blank_rows())
    archive = archives.read(data)
    return archive.write(dict.fromkeys(archive.files, b"")) if archive else None
