"""From scribbles on measured pictures to a discriminant, and to the detail that suits them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ljweb.images.picture import Floats
from ljweb.segmentation.discriminant import Discriminant, class_scores, fit, with_priors
from ljweb.segmentation.features import (
    CELL_COLOURS,
    CELL_FEATURES,
    PIXEL_COLOURS,
    PIXEL_FEATURES,
    Features,
    scattered,
)
from ljweb.segmentation.grid import evenly
from ljweb.segmentation.regions import PIXELWISE, TEXTURE_REACH, evidence, regions

_SAMPLES = 400  # a class, from the strokes; as many again come from confident cells
_VOTERS = 200_000
_REFITS = 3
_CONFIDENT = 0.7
_TEXTURE_TRUST = 0.03  # pixel by pixel, texture only helps out: trusted fully, it would blur every edge

_CHOICES = (32, 16, 8, 4)
_PIXELS_SUFFICE = 0.01  # the share of marks that single pixels may get wrong
_PIXELS_HELP = 0.25  # and the share that they may get wrong where regions are small anyway
_SMALL = 8
_AS_GOOD = 0.02
_TRIAL_DOUBT = 0.02  # marked cells are surer than others of their class, so they are tried with more doubt
_PLAIN = 0.007


@dataclass(frozen=True, eq=False)
class Marked:
    """A measured picture, and for each class its marked pixels, counted row by row."""

    features: Features
    pixels: Sequence[NDArray[np.intp]]

    @cached_property
    def votes(self) -> Floats:
        """Each class's share `(classes, rows, columns)` of the marks in a cell."""
        grid = self.features.coverage
        cells = (self.features.cell_of(evenly(pixels, _VOTERS)) for pixels in self.pixels)
        counts = np.array([np.bincount(each, minlength=grid.size) for each in cells], np.float32)
        return (counts / np.maximum(counts.sum(axis=0), 1)).reshape(-1, *grid.shape)

    @cached_property
    def cells(self) -> list[NDArray[np.intp]]:
        return [np.flatnonzero(votes) for votes in self.votes]


def train(pictures: Sequence[Marked], detail: int) -> Discriminant:
    """Fit to the strokes. For regions, fit again with the cells that the last map was sure of."""
    if detail == PIXELWISE:
        by_pixel = fit(_pixel_samples(pictures), _trust(pictures, _TEXTURE_TRUST, with_pixels=True))
        anywhere = [p.features.rows_of(scattered(p.features.picture, 5 * _SAMPLES)) for p in pictures]
        return with_priors(by_pixel, np.concatenate(anywhere))
    trust = _trust(pictures)
    marked = _cell_samples(pictures, detail, lambda picture: picture.cells)
    discriminant = fit(marked, trust)

    def confident(picture: Marked) -> list[NDArray[np.intp]]:
        features = picture.features
        found = regions(features, evidence(features, discriminant, detail), detail, picture.votes)
        return [np.flatnonzero(plane * features.coverage > _CONFIDENT) for plane in found]

    for _ in range(_REFITS):
        more = _cell_samples(pictures, detail, confident)
        discriminant = fit([np.concatenate(both) for both in zip(marked, more, strict=True)], trust)
    return discriminant


def suitable_detail(pictures: Sequence[Marked]) -> int:
    """Single pixels if their brightness and colour explain the strokes, else the broadest regions that do."""
    pixel_error = _pixel_error(pictures)
    if pixel_error <= _PIXELS_SUFFICE:
        return PIXELWISE
    finest = _CHOICES[-1]
    by_cell = fit(_cell_samples(pictures, finest, lambda picture: picture.cells), _trust(pictures))
    opinions = [evidence(picture.features, by_cell, finest) for picture in pictures]
    doubt = max(
        np.average(1 - own.max(axis=0), weights=picture.features.coverage)
        for picture, own in zip(pictures, opinions, strict=True)
    )
    # Where textures are plain to tell apart, broad regions would only wipe out islands that are really there.
    choices = [detail for detail in _CHOICES if doubt > _PLAIN or detail <= _SMALL]
    errors = {detail: _region_error(pictures, opinions, detail) for detail in choices}
    detail = next(detail for detail in errors if errors[detail] <= min(errors.values()) + _AS_GOOD)
    return PIXELWISE if detail < choices[0] and detail <= _SMALL and pixel_error <= _PIXELS_HELP else detail


def _pixel_error(pictures: Sequence[Marked]) -> float:
    samples = [rows[:, CELL_FEATURES:] for rows in _pixel_samples(pictures)]
    by_pixel = fit(samples, _trust(pictures, with_pixels=True)[CELL_FEATURES:])
    return _worst_error([class_scores(by_pixel.scores(rows.T)).argmax(axis=0) for rows in samples])


def _region_error(pictures: Sequence[Marked], opinions: Sequence[Floats], detail: int) -> float:
    found = []
    for picture, own in zip(pictures, opinions, strict=True):
        best = regions(picture.features, own + _TRIAL_DOUBT, detail).argmax(axis=0).ravel()
        found.append([best[picture.features.cell_of(evenly(each, _SAMPLES))] for each in picture.pixels])
    return _worst_error(_by_class(found))


def in_colour(pictures: Sequence[Marked]) -> bool:
    """With one grey picture among them, colour would tell the pictures apart and not the classes."""
    return all(picture.features.picture.is_colour for picture in pictures)


def _trust(pictures: Sequence[Marked], texture: float = 1, with_pixels: bool = False) -> Floats:
    colour = in_colour(pictures)
    trust = [texture] * (CELL_FEATURES - CELL_COLOURS) + [texture * colour] * CELL_COLOURS
    if with_pixels:
        trust += [1] * (PIXEL_FEATURES - PIXEL_COLOURS) + [colour] * PIXEL_COLOURS
    return np.array(trust, np.float32)


def _worst_error(verdicts: Sequence[NDArray]) -> float:
    return max(float(np.mean(found != label)) for label, found in enumerate(verdicts))


def _cell_samples(
    pictures: Sequence[Marked], detail: int, choose: Callable[[Marked], Sequence[NDArray]]
) -> list[Floats]:
    def rows(picture: Marked, cells: NDArray) -> Floats:
        return picture.features.smoothed(TEXTURE_REACH[detail]).take(evenly(cells, _SAMPLES), axis=1).T

    return _by_class([[rows(picture, cells) for cells in choose(picture)] for picture in pictures])


def _pixel_samples(pictures: Sequence[Marked]) -> list[Floats]:
    return _by_class([[p.features.rows_of(evenly(each, _SAMPLES)) for each in p.pixels] for p in pictures])


def _by_class(by_picture: Sequence[Sequence[NDArray]]) -> list[NDArray]:
    return [evenly(np.concatenate(parts), _SAMPLES) for parts in zip(*by_picture, strict=True)]
