"""Scribbles: a picture of whole numbers in which 0 is unmarked."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from ljweb.errors import InputError
from ljweb.images.picture import Picture

MAX_CLASSES = 32
MAX_VALUE = 2**31 - 1

Marks = dict[int, NDArray[np.intp]]  # the pixels of each value, counted row by row


class Line(NamedTuple):
    """One stroke through (x, y) points, in pixels. Pixel (0, 0) covers 0 ≤ x, y < 1."""

    points: Sequence[tuple[float, float]]
    width: float
    value: int


def drawn(lines: Iterable[Line], shape: tuple[int, int]) -> NDArray[np.uint8]:
    """The scribbles that round pens leave. A later stroke covers an earlier one."""
    sheet = Image.new("L", shape[::-1])
    pen = ImageDraw.Draw(sheet)
    for points, width, value in lines:
        pen.line(list(points), value, max(round(width), 1))
        radius = max(width - 1, 0) / 2
        for point in points:
            pen.circle(point, radius, value)
    return np.asarray(sheet)


def marked_pixels(scribbles: ArrayLike, picture: Picture) -> Marks:
    """Check scribbles, and list each value's pixels inside the mask."""
    sheet = np.asarray(scribbles)
    if sheet.dtype.kind not in "biuf":
        raise InputError(f"scribbles must be an array of whole numbers, got values of type {sheet.dtype}")
    if sheet.shape != picture.shape:
        raise InputError(f"the scribbles have shape {sheet.shape}, but the picture has {picture.shape}")
    places = np.flatnonzero(sheet != 0)
    marks = sheet.ravel()[places]
    values = np.unique(marks).tolist()
    if bad := [value for value in values if not (0 < value <= MAX_VALUE and value % 1 == 0)]:
        raise InputError(f"scribbles are whole numbers from 0 (unmarked) to {MAX_VALUE}, got {bad[0]}")
    if len(values) > MAX_CLASSES:
        raise InputError(f"the scribbles hold {len(values)} classes; the limit is {MAX_CLASSES}")
    inside = True if picture.mask is None else picture.mask.ravel()[places]
    return {int(value): places[(marks == value) & inside] for value in values}
