"""The container of a model file: a zip of one JSON document and of raw arrays that it describes."""

import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ljweb.errors import InputError

MANIFEST = "model.json"
DTYPES = ("<f4", "<f2", "<i4", "|b1")

_MAX_MANIFEST_BYTES = 16 * 2**20
_DAMAGE = (zipfile.BadZipFile, zlib.error, ArithmeticError, AttributeError, EOFError, LookupError, OSError,
           RuntimeError, TypeError, ValueError)  # fmt: skip

Source = str | os.PathLike[str] | bytes | BinaryIO


def packed(manifest: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> bytes:
    """The same content always gives the same bytes: nothing is compressed or dated."""
    file = BytesIO()
    members = {MANIFEST: json.dumps(manifest, allow_nan=False, separators=(",", ":")).encode()}
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in (members | {name: array.tobytes() for name, array in arrays.items()}).items():
            member = zipfile.ZipInfo(name)
            member.create_system, member.external_attr = 3, 0o644 << 16
            archive.writestr(member, content)
    return file.getvalue()


class Archive:
    def __init__(self, content: bytes) -> None:
        self._zip = zipfile.ZipFile(BytesIO(content))
        members = self._zip.infolist()
        # Someone may have zipped the file anew, but no model unpacks to many times its size.
        self._budget = 10 * len(content) + _MAX_MANIFEST_BYTES
        require(
            all(m.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members), "its packing"
        )
        if MANIFEST not in self._zip.namelist():
            raise InputError("a zip, but not an ljweb model")
        require(self._zip.getinfo(MANIFEST).file_size <= _MAX_MANIFEST_BYTES, f"the size of {MANIFEST}")
        self.manifest = json.loads(self._read(MANIFEST))

    def array(self, name: str, dtype: str, shape: list[int]) -> np.ndarray:
        require(
            dtype in DTYPES and all(type(side) is int and side > 0 for side in shape), f"the shape of {name}"
        )
        size = math.prod(shape) * np.dtype(dtype).itemsize
        require(self._zip.getinfo(name).file_size == size, f"the size of {name}")
        array = np.frombuffer(self._read(name), dtype).reshape(shape)
        require(np.isfinite(array).all(), f"a value in {name}")
        return array

    def _read(self, name: str) -> bytes:
        size = self._zip.getinfo(name).file_size
        self._budget -= size
        require(self._budget >= 0, "its unpacked size")
        with self._zip.open(name) as member:
            return member.read(size)


@contextmanager
def opened(source: Source) -> Iterator[Archive]:
    """Whatever is wrong with the file, here or in the block, becomes an InputError."""
    try:
        with Path(source).open("rb") if isinstance(source, str | os.PathLike) else _stream(source) as file:
            start = file.read(2)
            if start != b"PK":
                raise InputError("not an ljweb model")
            content = start + file.read()
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from error
    try:
        yield Archive(content)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"a damaged model file ({type(error).__name__}: {str(error)[:100]})") from error


def require(condition: object, what: str) -> None:
    if not condition:
        raise InputError(f"a damaged model file: {what} is wrong")


def _stream(source: bytes | BinaryIO) -> BinaryIO:
    return BytesIO(source if isinstance(source, bytes | bytearray) else source.read())
