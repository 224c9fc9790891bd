"""The container: an uncompressed .npz, whose member `header` lists the checksum of every other."""

import json
import math
import os
import struct
import zipfile
import zlib
from collections.abc import Collection
from io import BufferedReader
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from .. import checks
from ..backends.arrays import Arrays, aligned_zeros
from ..files.atomic import replacing

FORMAT = 1
CHUNK = 2**21  # bytes that stay in the cache between summing and reading or writing
FIXED_PART, ZIP64_PART = 30, 20  # of the bytes before a member


class Damaged(ValueError):
    """What is wrong with a file, to follow its name."""


def write_archive(path: Any, header: dict[str, Any], arrays: Arrays) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file, zipfile.ZipFile(file, "w") as archive:

        def add(name: str, array: NDArray[Any]) -> int:
            member = zipfile.ZipInfo(f"{name}.npy")
            padding = -(file.tell() + FIXED_PART + len(member.filename) + 4 + ZIP64_PART) % 64  # for memory maps
            member.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
            with archive.open(member, "w", force_zip64=True) as stream:
                plain = np.asarray(array, order="C")
                npy.write_array_header_1_0(stream, npy.header_data_from_array_1_0(plain))
                raw = plain.reshape(-1).view(np.uint8)
                for first in range(0, len(raw), CHUNK):
                    stream.write(raw[first : first + CHUNK].data)
            return member.CRC

        sums = {name: add(name, array) for name, array in arrays.items()}
        add("header", np.array(json.dumps({"tabrl": FORMAT, **header, "checksums": sums}, allow_nan=False).encode()))


def read_archive(path: Any, mapped: Collection[str] = ()) -> tuple[dict[str, Any], Arrays]:
    """The arrays whose names end in one of `mapped` stay on disk, and their contents are not checked."""
    with open(os.fspath(path), "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                header = _header(archive, file)
                found = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
                for name, expected in header["checksums"].items():
                    if name not in found or expected != found[name].CRC:
                        raise Damaged(f"is damaged: its array {name} is missing or was changed")
                lazy = {name for name in found if name.rpartition(".")[2] in mapped}
                checks.afford(
                    f"loading {path}, which mmap=True might not,",
                    sum(found[n].compress_size for n in found.keys() - lazy),
                )
                return header, {name: _array(archive, file, found[name], name in lazy) for name in header["checksums"]}
        except (Damaged, MemoryError):
            raise
        except Exception as error:  # zipfile and NumPy have many ways to say that bytes make no sense
            file.seek(0)
            raise Damaged(
                f"is damaged or cut short ({error})" if file.read(2) == b"PK" else "is not a tabrl file"
            ) from None


def _header(archive: zipfile.ZipFile, file: BufferedReader) -> dict[str, Any]:
    named = "header.npy" in archive.namelist()
    header = json.loads(_array(archive, file, archive.getinfo("header.npy"), False).item()) if named else None
    if not isinstance(header, dict) or type(header.get("tabrl")) is not int:
        raise Damaged("is not a tabrl file, though it is an archive")
    if header["tabrl"] != FORMAT:
        raise Damaged(f"has format {header['tabrl']}, and this tabrl reads format {FORMAT}: it needs a newer one")
    return header


def _array(archive: zipfile.ZipFile, file: BufferedReader, member: zipfile.ZipInfo, mapped: bool) -> NDArray[Any]:
    with archive.open(member) as stream:
        read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, fortran, dtype = read_header(stream)
        size, skipped = math.prod(shape) * dtype.itemsize, stream.tell()
        plain = not (fortran or dtype.hasobject or member.compress_type)
        if not plain or not size + skipped == member.file_size <= os.fstat(file.fileno()).st_size:
            raise Damaged(f"is damaged: {member.filename} is not a plain array of the size that it claims")
    file.seek(member.header_offset + FIXED_PART - 4)
    file.seek(sum(struct.unpack("<HH", file.read(4))), os.SEEK_CUR)
    checksum = zlib.crc32(file.read(skipped))
    if mapped and size:
        return np.asarray(np.memmap(file, dtype, "r", file.tell(), shape))
    raw = aligned_zeros((size,), np.uint8)
    for first in range(0, size, CHUNK):
        file.readinto(chunk := raw[first : first + CHUNK].data)
        checksum = zlib.crc32(chunk, checksum)
    if checksum != member.CRC:
        raise Damaged(f"is damaged: {member.filename} does not match its checksum")
    return np.ndarray(shape, dtype, raw)
