"""A map on the screen: over its picture, where it is unsure, and its classes' shares."""

from html import escape

import numpy as np
from PIL import Image

from ljweb.images.display import Bytes, colour_map
from ljweb.images.masks import outline
from ljweb.segmentation import Segmentation
from ljweb.segmentation.maps import numbered, palette_of

_DOUBT_COLOURS = [(20, 20, 40), (180, 54, 122), (252, 253, 191)]


def share_bars(result: Segmentation) -> str:
    segmenter, shares, bars = result.segmenter, result.shares, []
    for value, name, colour in zip(
        segmenter.classes, segmenter.names, palette_of(segmenter)[1:], strict=False
    ):
        share = f"{shares[value]:.1%}" if value in shares else "background"
        style = f"--space: #{bytes(colour).hex()}; --share: {shares.get(value, 0):.1%}"
        bars.append(
            f'<div class="lj-bar" style="{style}"><b style="background: var(--space)">&nbsp;</b>'
            f"<span>{escape(name)}</span><data>{share}</data></div>"
        )
    return f'<div class="lj-shares">{"".join(bars)}</div>'


def overlay(shown: Bytes, result: Segmentation, opacity: float) -> Bytes:
    """`shown`, tinted by class, with a line along the borders. The outside of the mask is dark."""
    numbers, palette = _fitted(numbered(result), shown), palette_of(result.segmenter)
    tint = Image.fromarray(palette.take(numbers, axis=0))
    blend = np.array(Image.blend(Image.fromarray(shown).convert("RGB"), tint, opacity))
    for number in range(1, len(result.segmenter.classes) + 1):
        blend[outline(numbers == number)] = palette[number]
    blend[numbers == 0] //= 3
    return blend


def doubt_image(shown: Bytes, result: Segmentation) -> Bytes:
    """`shown`, dimmed, and glowing where the map is unsure."""
    doubt = _fitted((result.doubt().clip(0, 1) * 255).astype(np.uint8), shown)
    glow = Image.fromarray(colour_map(_DOUBT_COLOURS).take(doubt, axis=0))
    return np.array(Image.blend(Image.fromarray(shown).convert("RGB"), glow, 0.75))


def _fitted(plane: Bytes, shown: Bytes) -> Bytes:
    return np.asarray(Image.fromarray(plane).resize(shown.shape[1::-1], Image.Resampling.NEAREST))
