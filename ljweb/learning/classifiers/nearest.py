"""`nn`: the nearest training picture, by χ² on histograms and Euclidean distance on the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ljweb.descriptors import Block
from ljweb.learning.classifiers.base import Classifier, histogram_columns, squares, standardising

_CELLS_AT_ONCE = 1 << 22
_CELLS_IN_CACHE = 1 << 16


@dataclass(frozen=True, eq=False)
class Nearest(Classifier):
    examples: Annotated[np.ndarray, float, "examples", "features"]  # class after class
    counts: Annotated[np.ndarray, int, "classes"]

    def __post_init__(self) -> None:
        if self.counts.min() < 1 or self.counts.sum(dtype=np.int64) != len(self.examples):
            raise ValueError("the classes' counts do not add up to the examples")

    def scores(self, rows: np.ndarray) -> np.ndarray:
        known = self._scaled(self.examples)
        step = max(_CELLS_AT_ONCE // len(known), 1)
        parts = [self._nearest(rows[start : start + step], known) for start in range(0, len(rows), step)]
        return -np.sqrt(np.concatenate(parts))

    def _nearest(self, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Each row's distance to each class.

        The squared distance between square roots is one matrix product, and is never more than χ². It
        picks each class's candidate, and every other example that could still be the nearest of all.
        """
        scaled = self._scaled(rows)
        bounds = squares(known) - 2 * scaled @ known.T + squares(scaled)[:, None]
        ends = np.cumsum(self.counts)
        starts = ends - self.counts
        candidates = np.stack([a + bounds[:, a:b].argmin(axis=1) for a, b in zip(starts, ends, strict=True)])
        row = np.tile(np.arange(len(rows)), len(self.counts))
        nearest = self._distances(rows, row, candidates.ravel()).reshape(candidates.shape).T
        row, example = np.nonzero(bounds < nearest.min(axis=1, keepdims=True))
        label = np.searchsorted(ends, example, side="right")
        np.minimum.at(nearest, (row, label), self._distances(rows, row, example))
        return nearest

    def _distances(self, rows: np.ndarray, row: np.ndarray, example: np.ndarray) -> np.ndarray:
        distances = np.empty(len(row), np.float32)
        step = max(_CELLS_IN_CACHE // rows.shape[1], 1)
        for start in range(0, len(row), step):
            part = slice(start, start + step)
            a, b = rows[row[part]], self.examples[example[part]]
            divisor = np.where(self.histogram, np.abs(a + b) + 1e-12, 1)
            gap = (a - b) * self.scale
            distances[part] = np.einsum("ij,ij->i", gap, gap / divisor)
        return distances


def fit(rows: np.ndarray, labels: np.ndarray, blocks: Sequence[Block], groups: np.ndarray) -> Nearest:
    histogram = histogram_columns(blocks)
    examples = rows[np.argsort(labels, kind="stable")].astype(np.float32, copy=False)
    return Nearest(*standardising(rows, histogram), histogram, examples, np.bincount(labels).astype(np.int32))
