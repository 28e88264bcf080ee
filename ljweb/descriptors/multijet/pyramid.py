"""Gaussian means, laid out so that turning or mirroring a picture only turns or mirrors them."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from ljweb.images.picture import Floats

_NEAR, _WIDE = (1.1, 3), (2.0, 5)  # σ, and the farthest tap
_TILE = 200  # samples of the halved grid along a tile's side, at most
_MARGIN = 9  # the same samples: as far as a jet, its halving and a wide mean look together


class Tile(NamedTuple):
    """`window` of a plane halves to an array whose `core` is the `place` of the whole halved plane."""

    window: tuple[slice, ...]
    core: tuple[slice, ...]
    place: tuple[slice, ...]


def halved(plane: Floats) -> Floats:
    """Near means at every second row and column, on a grid that has the plane's own centre."""
    return near_means(plane)[0]


def near_means(*planes: Floats) -> Floats:
    """Several planes halved, in one go."""
    return _means(planes, *_NEAR, step=2)


def wide_means(*planes: Floats) -> Floats:
    return _means(planes, *_WIDE, step=1)


def tiles(shape: tuple[int, ...]) -> Iterator[Tile]:
    """Overlapping windows, which bound the memory that a large picture takes."""
    for rows, columns in product(*map(_stretches, shape)):
        yield Tile(*zip(rows, columns, strict=True))


def _means(planes: tuple[Floats, ...], sigma: float, reach: int, step: int) -> Floats:
    height, width = planes[0].shape
    means = np.empty((len(planes), -(-height // step), -(-width // step)), np.float32)
    # Few calls for small planes, while large ones stay in the cache.
    together = max(1, 60_000 // (height * width))
    for first in range(0, len(planes), together):
        stack = np.concatenate(planes[first : first + together], axis=1).reshape(height, -1, width)
        down = _down(stack, sigma, reach, step)
        means[first : first + together] = _down(down.T, sigma, reach, step).transpose(1, 2, 0)
    return means


def _down(values: Floats, sigma: float, reach: int, step: int) -> Floats:
    """Means along the first axis, where each tap is a slice of whole rows."""
    source, taps = _sampling(len(values), sigma, reach, step)
    padded, span = values.take(source, axis=0), len(source) - len(taps) + 1
    rows = [padded[start : start + span : step] for start in range(len(taps))]
    total = rows[0] + rows[-1]
    for tap in range(1, (len(taps) + 1) // 2):  # Horner's scheme, from the outermost pair inward
        total *= taps[tap - 1] / taps[tap]
        total += rows[tap] if 2 * tap + 1 == len(taps) else rows[tap] + rows[-1 - tap]
    total *= taps[reach]
    return total


@lru_cache(maxsize=256)
def _sampling(length: int, sigma: float, reach: int, step: int) -> tuple[np.ndarray, Floats]:
    """Mirrored rows, and taps centred on a row or, to halve an even length, between two."""
    count = 2 * reach + 1 - (length - 1) % step
    taps = np.exp(-((np.arange(count) - (count - 1) / 2) ** 2) / (2 * sigma**2))
    return np.pad(np.arange(length), (count - 1) // 2, "symmetric"), (taps / taps.sum()).astype(np.float32)


def _stretches(length: int) -> Iterator[tuple[slice, slice, slice]]:
    """A `Tile` along one axis. Each window is odd or even as the whole is, and so halves on the same grid."""
    samples = (length + 1) // 2
    count = math.ceil(samples / _TILE)
    for start, stop in pairwise(samples * edge // count for edge in range(count + 1)):
        first, last = max(start - _MARGIN, 0), min(stop + _MARGIN, samples)
        yield slice(2 * first, 2 * last - length % 2), slice(start - first, stop - first), slice(start, stop)
