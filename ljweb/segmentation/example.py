"""A mosaic of the sample textures, with strokes that solve it."""

import numpy as np
from numpy.typing import NDArray

from ljweb.images.reading import read_image
from ljweb.resources import SAMPLES
from ljweb.segmentation.scribbles import Line

SHAPE = (448, 640)
# Each class: its sample, the centre (x, y) of its region, and a stroke.
_CLASSES = {
    "grass": ("grass_1", (130, 110), [(50, 150), (75, 95), (130, 60), (200, 65)]),
    "gravel": ("gravel_1", (490, 100), [(410, 60), (470, 95), (535, 100), (590, 65)]),
    "bark": ("bark_1", (200, 350), [(70, 370), (140, 335), (215, 340), (270, 390)]),
    "rock": ("rock_1", (500, 340), [(430, 385), (470, 320), (535, 300), (590, 345)]),
}
NAMES = list(_CLASSES)
LINES = [Line(stroke, 9, value) for value, (*_, stroke) in enumerate(_CLASSES.values(), 1)]


def mosaic() -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """The picture, and its true labels."""
    y, x = np.ogrid[: SHAPE[0], : SHAPE[1]]
    x, y = x + 26 * np.sin(y / 42), y + 26 * np.sin(x / 58)
    truth = 1 + np.argmin([np.hypot(x - left, y - top) for _, (left, top), _ in _CLASSES.values()], axis=0)
    picture = np.zeros((*SHAPE, 3), np.uint8)
    for value, (sample, *_) in enumerate(_CLASSES.values(), 1):
        texture = np.atleast_3d(read_image(SAMPLES / f"{sample}.jpg"))
        rows, columns = np.nonzero(truth == value)
        whole = np.pad(texture, [(0, SHAPE[0]), (0, SHAPE[1]), (0, 0)], "symmetric")
        picture[rows, columns] = whole[rows - rows.min(), columns - columns.min()]
    return picture, truth
