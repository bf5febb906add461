"""Small files of the formats that are not text."""

import io
import struct
import tarfile
import wave
import zipfile

import numpy as np


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def npy(values, **options):
    return written(lambda file: np.save(file, np.array(values), **options))


def picture(pixels, kind="PNG", mode=None):
    from PIL import Image

    image = Image.fromarray(np.array(pixels, dtype=np.uint8))
    return written(lambda file: (image.convert(mode) if mode else image).save(file, kind))


def wav(values, channels=1):
    def write(buffer):
        with wave.open(buffer, "wb") as file:
            file.setparams((channels, 2, 8000, 0, "NONE", ""))
            file.writeframes(struct.pack(f"<{len(values)}h", *values))

    return written(write)


def tar(files, mode="w"):
    def write(buffer):
        with tarfile.open(fileobj=buffer, mode=mode) as archive:
            for name, data in files.items():
                member = tarfile.TarInfo(name)
                member.size, member.mode = len(data), 0o750
                archive.addfile(member, io.BytesIO(data))

    return written(write)


def zipped(files):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, data in files.items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)

    return written(write)


def parquet(columns):
    import pyarrow as pa
    from pyarrow import parquet

    return written(lambda file: parquet.write_table(pa.table(columns), file))


def workbook(sheets):
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return written(book.save)
