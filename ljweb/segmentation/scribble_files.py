"""Scribbles as people save them: a palette or grey PNG, or coloured strokes on a plain ground."""

import json
import os
from collections.abc import Sequence
from io import BytesIO
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from ljweb.errors import InputError, naming
from ljweb.images.reading import decode_unnamed, format_of
from ljweb.segmentation.maps import COLOURS, LEGEND, PALETTE
from ljweb.segmentation.scribbles import MAX_CLASSES

# A pen is a pixel's value in a palette or grey file, or _COLOUR + 0xRRGGBB. 0 is the ground.
_COLOUR = 1 << 24
_WHITE = 0xFFFFFF
_SURE = 0.25  # this share of a pen's pixels lies in 2 × 2 blocks, or touches no other shade
_EDGE_REACH = 16
_BLEND_LEVELS, _STRAY_PIXELS = 32, 30
_ADVICE = "draw with a hard pen at least 3 pixels wide, on a transparent, black or white ground"


class Scribbles(NamedTuple):
    """One sheet a file, all with the same class numbers from 1."""

    sheets: list[NDArray[np.uint8]]
    names: list[str]
    background: int | None
    values: list[str]  # as they are in the files: numbers, or colours such as #ff0000


def read_scribbles(paths: Sequence[str | os.PathLike[str]]) -> Scribbles:
    """Number the pens of all files together: values in ascending order, or colours in the order of maps."""
    planes: list[NDArray] = []
    named: dict[int, str] = {}
    background = None
    for path in paths:
        with naming(os.fspath(path)):
            plane, header = _pens(path)
            planes.append(_without_soft_edges(plane))
            names, ground = _legend(header)
            if any(named.setdefault(pen, name) != name for pen, name in enumerate(names, 1)):
                raise InputError("it names its classes differently from the scribbles before it")
            background = background or ground
    own = {_COLOUR + int(code): number for number, code in enumerate(_codes(PALETTE[1 : len(COLOURS) + 1]))}
    found = {pen for plane in planes for pen in np.unique(plane[plane != 0]).tolist()}
    if len({pen >= _COLOUR for pen in found}) > 1:
        raise InputError("some scribbles hold class numbers and others colours; save them all in one way")
    if len(found) > MAX_CLASSES:
        raise InputError(f"the scribbles hold {len(found)} classes; the limit is {MAX_CLASSES}")
    pens = sorted(found, key=lambda pen: (own.get(pen, len(own)), pen))
    sheets = [np.zeros(plane.shape, np.uint8) for plane in planes]
    for sheet, plane in zip(sheets, planes, strict=True):
        for number, pen in enumerate(pens, 1):
            sheet[plane == pen] = number
    values = [f"#{pen - _COLOUR:06x}" if pen >= _COLOUR else str(pen) for pen in pens]
    unnamed = (value if pen >= _COLOUR else f"class {value}" for pen, value in zip(pens, values, strict=True))
    names = list(map(named.get, pens, unnamed))
    return Scribbles(sheets, names, pens.index(background) + 1 if background in pens else None, values)


def _pens(path: str | os.PathLike[str]) -> tuple[NDArray, Image.Image]:
    pixels = np.atleast_3d(decode_unnamed(path).pixels)
    content = Path(path).read_bytes()
    if format_of(content) != "PNG":
        raise InputError("scribbles must be a PNG, which keeps their values exact")
    header = PngImagePlugin.PngImageFile(BytesIO(content))
    colours = np.broadcast_to(pixels[..., :3], (*pixels.shape[:2], 3))
    codes = _codes(colours >> 8 * (pixels.itemsize - 1))
    is_grey = not np.ptp(colours, axis=2).any()
    shades = colours[..., 0] if is_grey else codes
    ground = _ground(pixels, shades, np.iinfo(pixels.dtype).max if is_grey else _WHITE)
    if header.mode == "P":
        # In a label picture, index 0 is unmarked. A drawing program puts the ground anywhere in the palette.
        indices = np.asarray(header)
        if ground[indices == 0].any() or np.count_nonzero(indices == 0) > np.count_nonzero(ground):
            return indices, header
    # Grey levels are class numbers, unless black is one of the pens.
    return np.where(ground, 0, shades if is_grey and shades[~ground].all() else codes + _COLOUR), header


def _ground(pixels: NDArray, shades: NDArray, white: int) -> NDArray[np.bool_]:
    """What is transparent; else white, if that is most of the sheet; else black."""
    if pixels.shape[2] == 4:
        return pixels[..., 3] <= pixels[..., 3].max() // 2
    is_white = shades == white
    return is_white if 2 * np.count_nonzero(is_white) > shades.size else shades == 0


def _codes(colours: NDArray) -> NDArray[np.int32]:
    red, green, blue = (colours[..., channel].astype(np.int32) for channel in range(3))
    return red << 16 | green << 8 | blue


def _without_soft_edges(plane: NDArray) -> NDArray:
    """Antialiasing leaves many shades along a stroke. They are unmarked, and no classes."""
    pens, counts = np.unique(plane[plane != 0], return_counts=True)
    if pens.max(initial=0) <= MAX_CLASSES:  # class numbers, too dark to have been painted
        return plane
    padded = np.pad(plane, 1)
    above, below, left, right = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    solid = (plane == below) & (plane == right) & (plane == padded[2:, 2:])
    crisp = np.all([(side == plane) | (side == 0) for side in (above, below, left, right)], axis=0)
    sure = np.bincount(pens.searchsorted(plane[(solid | crisp) & (plane != 0)]), minlength=len(pens))
    chosen = pens[sure >= np.maximum(_SURE * counts, 1 if len(pens) <= len(COLOURS) else 4)]
    kept = np.isin(plane, chosen)
    near = np.asarray(Image.fromarray(kept).convert("F").reduce(_EDGE_REACH)) > 0
    for axis in (0, 1):
        near = near | np.roll(near, 1, axis) | np.roll(near, -1, axis)
    rows, columns = np.nonzero((plane != 0) & ~kept)
    too_many = len(chosen) > MAX_CLASSES or counts[_no_blend(pens, chosen)].sum() > _STRAY_PIXELS
    if too_many or not near[rows // _EDGE_REACH, columns // _EDGE_REACH].all():
        raise InputError(f"its {len(pens)} shades cannot be told apart as classes; {_ADVICE}")
    return plane * kept


def _no_blend(shades: NDArray, pens: NDArray) -> NDArray[np.bool_]:
    """Which colours are far from any mix of a pen with another, or with black or white: a thin pen's own."""
    colours, ends = ((codes[:, None] >> [16, 8, 0] & 255) for codes in (shades, np.append(pens, [0, _WHITE])))
    far = shades >= _COLOUR
    for pen, end in product(ends[:-2], ends):
        way = end - pen
        shares = ((colours - pen) @ way / max(way @ way, 1)).clip(0, 1)
        far &= np.abs(pen + shares[:, None] * way - colours).max(axis=1) > _BLEND_LEVELS
    return far


def _legend(header: Image.Image) -> tuple[list[str], int | None]:
    """The names and the background that the Segment page writes into its scribbles."""
    if header.mode != "P" or LEGEND not in header.info:
        return [], None
    try:
        legend = json.loads(header.info[LEGEND])
        return [str(name) for name in legend["names"]], legend["background"] and int(legend["background"])
    except (ArithmeticError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise InputError("the class names in it are damaged") from error
