"""From scribbles on measured pictures to a discriminant, and to the detail that suits them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ljweb.images.picture import Floats
from ljweb.segmentation.discriminant import Discriminant, class_scores, fit, with_priors
from ljweb.segmentation.features import CELL_FEATURES, CELL_KINDS, PIXEL_KINDS, Features, scattered
from ljweb.segmentation.grid import evenly
from ljweb.segmentation.regions import DETAILS, PIXELWISE, evidence, regions

_SAMPLES = 300  # a class, from the strokes; as many again come from confident cells
_VOTERS = 200_000
_NEAR_REFITS = 3
_NEAR_CELLS = 16
_FAIR_SHARE = 0.3
_CONFIDENT = 0.55
_TONE_TRUST = 0.25  # light varies across a picture, where texture does not
_TEXTURE_TRUST = 0.03  # pixel by pixel, texture only helps out: trusted fully, it would blur every edge

_PIXELS_SUFFICE = 0.01  # the share of marks that single pixels may get wrong
_PIXELS_HELP = 0.25  # and the share that they may get wrong where regions are small anyway
_SMALL = 8
_AS_GOOD = 0.005
_PLAIN = 0.04  # the mean doubt of cells below which textures are plain to tell apart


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

    @cached_property
    def near_marks(self) -> NDArray[np.bool_]:
        """For each class, the cells around which it has a fair share of the marks."""
        around = self.features.blur(_NEAR_CELLS * self.features.side)(self.votes) + np.float32(1e-4)
        return around > _FAIR_SHARE * around.sum(axis=0)

    def confident_cells(self, discriminant: Discriminant, detail: int, near: bool) -> list[NDArray[np.intp]]:
        found = regions(self.features, evidence(self.features, discriminant), detail, self.votes)
        sure = found * self.features.coverage > _CONFIDENT
        return [np.flatnonzero(plane) for plane in (sure & self.near_marks if near else sure)]


def train(pictures: Sequence[Marked], detail: int) -> Discriminant:
    """Fit to the strokes. For regions, fit again with the cells that the last map was sure of."""
    if detail == PIXELWISE:
        trust = np.append(_TEXTURE_TRUST * _trust(pictures, CELL_KINDS), _trust(pictures, PIXEL_KINDS))
        by_pixel = fit(_with_borders(_pixel_samples(pictures, Features.rows_of)), trust)
        anywhere = [p.features.rows_of(scattered(p.features.picture, 5 * _SAMPLES)) for p in pictures]
        return with_priors(by_pixel, np.concatenate(anywhere))
    trust = _trust(pictures, CELL_KINDS)
    marked = _cell_samples(pictures, [picture.cells for picture in pictures])
    discriminant = fit(marked, trust)
    # A class first grows around its own strokes, so that an early mistake far away is not learnt.
    for near in [*[True] * _NEAR_REFITS, False]:
        more = _cell_samples(
            pictures, [each.confident_cells(discriminant, detail, near) for each in pictures]
        )
        discriminant = fit([np.concatenate(both) for both in zip(marked, more, strict=True)], trust)
    return discriminant


def suitable_detail(pictures: Sequence[Marked]) -> int:
    """Single pixels if their brightness and colour explain the strokes, else the broadest regions that do."""
    pixel_error = _pixel_error(pictures)
    if pixel_error <= _PIXELS_SUFFICE:
        return PIXELWISE
    by_cell = fit(
        _cell_samples(pictures, [picture.cells for picture in pictures]), _trust(pictures, CELL_KINDS)
    )
    opinions = [evidence(picture.features, by_cell) for picture in pictures]
    doubt = max(
        np.average(1 - own.max(axis=0), weights=picture.features.coverage)
        for picture, own in zip(pictures, opinions, strict=True)
    )
    # Where textures are plain to tell apart, broad regions would only wipe out islands that are really there.
    broadest = min(picture.features.side for picture in pictures) * (4 if doubt > _PLAIN else 2)
    choices = [detail for detail in reversed(DETAILS) if PIXELWISE < detail <= broadest]
    errors = {}
    for detail in choices:
        errors[detail] = _region_error(pictures, opinions, detail)
        if errors[detail] <= _AS_GOOD:
            break
    detail = next(detail for detail in errors if errors[detail] <= min(errors.values()) + _AS_GOOD)
    return PIXELWISE if detail < choices[0] and detail <= _SMALL and pixel_error <= _PIXELS_HELP else detail


def _pixel_error(pictures: Sequence[Marked]) -> float:
    samples = _pixel_samples(pictures, Features.own_rows_of)
    by_pixel = fit(samples, _trust(pictures, PIXEL_KINDS))
    return _worst_error([class_scores(by_pixel.scores(rows.T)).argmax(axis=0) for rows in samples])


def _region_error(pictures: Sequence[Marked], opinions: Sequence[Floats], detail: int) -> float:
    found = []
    for picture, own in zip(pictures, opinions, strict=True):
        best = regions(picture.features, own, detail).argmax(axis=0).ravel()
        found.append([best[picture.features.cell_of(evenly(each, _SAMPLES))] for each in picture.pixels])
    return _worst_error(_by_class(found))


def in_colour(pictures: Sequence[Marked]) -> bool:
    """With one grey picture among them, colour would tell the pictures apart and not the classes."""
    return all(picture.features.picture.is_colour for picture in pictures)


def _trust(pictures: Sequence[Marked], kinds: Mapping[str, int]) -> Floats:
    return _by_kind(kinds, 1, tone=_TONE_TRUST, colour=in_colour(pictures))


def _by_kind(kinds: Mapping[str, int], usual: float, **values: float) -> Floats:
    return np.array([values.get(kind, usual) for kind in kinds], np.float32).repeat(list(kinds.values()))


def _with_borders(samples: Sequence[Floats]) -> list[Floats]:
    """Strokes avoid borders, where a pixel's surroundings are partly another class. So these rows pretend.

    Without this, a rim of a third class would line the border between a darker and a brighter one.
    """
    rng = np.random.default_rng(0)
    cells = _by_kind(CELL_KINDS, 0)
    foreign = np.append(cells + 0.5, _by_kind(PIXEL_KINDS, 0, near=0.3, around=0.4, colour=0.2))
    lines = np.append(cells, _by_kind(PIXEL_KINDS, 0, **{"thin lines": 1, "lines": 1}))
    pool, blended = np.concatenate(samples), []
    for rows in samples:
        steps = rng.choice(pool, len(rows)) - rows
        # An edge looks somewhat like a line, and the more so the higher its step in brightness.
        edge = 0.6 * np.abs(steps[:, [CELL_FEATURES]]) * rng.random(rows.shape, np.float32)
        blended.append(rows + foreign * steps + lines * edge)
    return blended


def _worst_error(verdicts: Sequence[NDArray]) -> float:
    return max(float(np.mean(found != label)) for label, found in enumerate(verdicts))


def _cell_samples(pictures: Sequence[Marked], cells: Sequence[Sequence[NDArray]]) -> list[Floats]:
    return _by_class(
        [
            [picture.features.cells.take(evenly(each, _SAMPLES), axis=1).T for each in chosen]
            for picture, chosen in zip(pictures, cells, strict=True)
        ]
    )


def _pixel_samples(pictures: Sequence[Marked], rows: Callable[[Features, NDArray], Floats]) -> list[Floats]:
    return _by_class([[rows(p.features, evenly(each, _SAMPLES)) for each in p.pixels] for p in pictures])


def _by_class(by_picture: Sequence[Sequence[NDArray]]) -> list[NDArray]:
    return [evenly(np.concatenate(parts), _SAMPLES) for parts in zip(*by_picture, strict=True)]
