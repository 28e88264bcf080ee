"""A set of pictures: what is known of each, and how to read it when it is needed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from ljweb.datasets.files import File, ZipMember, opened
from ljweb.datasets.masks import read_mask
from ljweb.errors import InputError, naming
from ljweb.images.picture import MAX_PIXELS, Picture, as_picture
from ljweb.images.reading import decode_unnamed

Split = Literal["train", "test"]


class Skipped(NamedTuple):
    file: str
    reason: str


class Loaded(NamedTuple):
    picture: Picture
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Entry:
    """One picture. A group of None means that it is its own specimen."""

    file: str
    source: File | Picture = field(repr=False)
    label: str | None = None
    group: str | None = None
    split: Split | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    mask: File | None = field(default=None, repr=False)
    max_pixels: int = field(default=MAX_PIXELS, repr=False)

    def load(self) -> Picture:
        """The picture with its mask, or an InputError that names the file."""
        result = self.read()
        if isinstance(result, Skipped):
            raise InputError(f"{result.file}: {result.reason}")
        return result.picture

    def read(self) -> Loaded | Skipped:
        """The picture with its notes, or why the rest of the set should go on without it.

        A mask of the wrong size raises InputError: it casts doubt on how all the masks were made.
        """
        if isinstance(self.source, Picture):
            return Loaded(self.source, ())
        try:
            with opened(self.source) as file:
                pixels, notes = decode_unnamed(file, self.max_pixels)
            with naming("its mask"):
                mask = None if self.mask is None else read_mask(self.mask, self.max_pixels)
            if mask is None or mask.shape == pixels.shape[:2]:
                return Loaded(as_picture(pixels, mask), tuple(f"{self.file}: {note}" for note in notes))
        except InputError as error:
            return Skipped(self.file, str(error))
        raise InputError(f"{self.file}: the picture is {_size(pixels)} pixels, but its mask is {_size(mask)}")


@dataclass(frozen=True, eq=False)
class Dataset:
    entries: list[Entry]
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    lists: list[File] = field(default_factory=list)  # the manifest, or a suite's lists

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def classes(self) -> list[str]:
        return sorted({entry.label for entry in self.entries if entry.label is not None})

    def paths(self) -> set[str]:
        """The files on disk that the set is read from."""
        files = [*self.lists, *(file for entry in self.entries for file in (entry.source, entry.mask))]
        stored = (file.archive if isinstance(file, ZipMember) else file for file in files)
        return {path for path in stored if isinstance(path, str)}


def _size(array: np.ndarray) -> str:
    return f"{array.shape[1]} × {array.shape[0]}"
