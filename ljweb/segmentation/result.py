"""A segmented picture. What is large is worked out only when it is asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ljweb.images.bands import row_bands
from ljweb.images.picture import Floats, Picture

if TYPE_CHECKING:
    from ljweb.segmentation.segmenter import Segmenter


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """The map of one picture.

    Attributes
    ----------
    labels : (H, W) array
        The scribbles' values, and 0 outside the mask.
    probabilities : (H, W, classes) float32 array
        In ascending order of value. They sum to 1, and to 0 outside the mask.
    areas : dict
        The pixels of each value.
    shares : dict
        Each value's share of the area, without masked pixels and the background class.
    segmenter : Segmenter
        What made the map. It can be saved, and applied to further pictures.
    """

    segmenter: "Segmenter"
    _picture: Picture
    _at: Callable[[NDArray, NDArray], Floats]  # probabilities (classes, rows, columns)
    _marked: Sequence[NDArray[np.intp]] = ()
    _step: int = 1

    def preview(self, longest: int) -> "Segmentation":
        """The same map at every nth pixel, for a screen that shows about `longest` of them."""
        return replace(self, _step=max(max(self._picture.shape) // longest, 1))

    @cached_property
    def labels(self) -> NDArray:
        classes = self.segmenter.classes
        values = np.array(classes, np.uint8 if classes[-1] < 256 else np.int32)
        labels = np.empty(self._shape, values.dtype)
        for rows, band in self._bands():
            best = band.max(axis=0)
            labels[rows] = 0
            for value, plane in zip(values, band, strict=True):
                np.maximum(labels[rows], (plane == best) * value, out=labels[rows])
            labels[rows] *= best > 0
        return labels

    @cached_property
    def probabilities(self) -> Floats:
        probabilities = np.empty((*self._shape, len(self.segmenter.classes)), np.float32)
        for rows, band in self._bands():
            probabilities[rows] = band.transpose(1, 2, 0)
        return probabilities

    @cached_property
    def areas(self) -> dict[int, int]:
        return {value: int(np.count_nonzero(self.labels == value)) for value in self.segmenter.classes}

    @property
    def shares(self) -> dict[int, float]:
        counted = {value: area for value, area in self.areas.items() if value != self.segmenter.background}
        return {value: area / max(sum(counted.values()), 1) for value, area in counted.items()}

    def doubt(self) -> Floats:
        """At each pixel, from 0 where one class is certain to 1 where the best two are level."""
        second, best = np.sort(self.probabilities)[..., -2:].transpose(2, 0, 1)
        return (1 - best + second) * (best > 0)

    @cached_property
    def _axes(self) -> list[NDArray[np.intp]]:
        return [np.arange(min(self._step, side) // 2, side, self._step) for side in self._picture.shape]

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self._axes[0]), len(self._axes[1])

    def _bands(self) -> Iterator[tuple[slice, Floats]]:
        mask, width = self._picture.mask, self._picture.shape[1]
        for rows in row_bands(*self._shape):
            down, across = self._axes[0][rows], self._axes[1]
            band = self._at(down, across)
            for label, pixels in enumerate(self._marked):
                start, stop = pixels.searchsorted([down[0] * width, (down[-1] + 1) * width])
                row, row_rest = np.divmod(pixels[start:stop] // width - down[0], self._step)
                column, column_rest = np.divmod(pixels[start:stop] % width - across[0], self._step)
                seen = (row_rest == 0) & (column_rest == 0)
                band[:, row[seen], column[seen]] = np.eye(len(band))[label, :, None]
            yield rows, band if mask is None else band * mask[down][:, across]
