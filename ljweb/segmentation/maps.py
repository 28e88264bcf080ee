"""Maps and scribbles as palette PNG files."""

import colorsys
import json
from collections.abc import Sequence
from io import BytesIO

import numpy as np
from PIL import Image, PngImagePlugin

from ljweb.images.display import Bytes
from ljweb.segmentation.result import Segmentation
from ljweb.segmentation.scribbles import MAX_CLASSES
from ljweb.segmentation.segmenter import Segmenter

LEGEND = "ljweb classes"  # the PNG text that holds the classes' names, and which is the background

# After Okabe and Ito, whose colours stay apart for colour-blind readers.
COLOURS = ["#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#f0e442", "#0072b2", "#d55e00", "#bbbbbb"]
_FURTHER = [colorsys.hsv_to_rgb(0.38 * turn % 1, 0.7, 200) for turn in range(MAX_CLASSES - len(COLOURS))]
PALETTE = np.array([(0, 0, 0), *(tuple(bytes.fromhex(c[1:])) for c in COLOURS), *_FURTHER], np.uint8)


def palette_of(segmenter: Segmenter) -> Bytes:
    """Black, then each class's colour. A small value keeps its own colour where others are unused."""
    return PALETTE[[0, *segmenter.classes]] if segmenter.classes[-1] < len(PALETTE) else PALETTE


def palette_png(
    numbers: Bytes, names: Sequence[str], background: int | None, palette: Bytes = PALETTE
) -> bytes:
    """A PNG whose pixels are class numbers from 1, in visible colours. 0 is transparent."""
    image = Image.fromarray(numbers)
    image.putpalette(palette.tobytes())
    text = PngImagePlugin.PngInfo()
    text.add_text(LEGEND, json.dumps({"names": list(names), "background": background}))
    file = BytesIO()
    image.save(file, "PNG", transparency=0, pnginfo=text, compress_level=3)
    return file.getvalue()


def map_png(result: Segmentation) -> bytes:
    segmenter = result.segmenter
    background = segmenter.background and segmenter.classes.index(segmenter.background) + 1
    return palette_png(numbered(result), segmenter.names, background, palette_of(segmenter))


def numbered(result: Segmentation) -> Bytes:
    """The labels as 1 to N in ascending order, and 0 outside the mask."""
    numbers = np.zeros(result.labels.shape, np.uint8)
    for value in result.segmenter.classes:
        numbers += result.labels >= value
    return numbers
