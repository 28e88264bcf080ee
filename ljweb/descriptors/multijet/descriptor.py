"""The walk down the pyramid, and the blocks that it gives."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ljweb.descriptors.definition import Block
from ljweb.descriptors.lbp import clbp_histogram, clbp_names
from ljweb.descriptors.multijet import colour, direction, structure
from ljweb.descriptors.multijet.moments import Moments, pair_names
from ljweb.descriptors.multijet.pyramid import halved, tiles
from ljweb.descriptors.patterns import Ring
from ljweb.descriptors.subject import Subject
from ljweb.images.picture import Floats

# Block weights at full, half and quarter size. A coarser level has fewer samples, and so more noise.
_STRUCTURE_WEIGHTS = (1.0, 0.5, 0.25)
_COLOUR_WEIGHTS = (0.7, 0.45, 0.2)
_RING = Ring(1, 8)


def multijet(subject: Subject) -> NDArray:
    standard, chroma = subject.centred(1), colour.chroma_planes(subject)
    palette = colour.Palette(subject, chroma)
    planes = [standard.values, *chroma]
    cover = None if subject.mask is None else subject.mask.astype(np.float32)
    levels = []
    for _ in _STRUCTURE_WEIGHTS:
        cover = None if cover is None else halved(cover)
        levels.append(_level(planes, cover, palette))
        planes = [halved(plane) for plane in planes]
    structures, directions, colours = zip(*levels, strict=True)
    patterns = clbp_histogram(subject, _RING)
    return np.concatenate([*structures, *directions, patterns, *colours, palette.hue()])


def multijet_layout() -> list[Block]:
    def block(name: str, features: Iterable[str], weight: float, **kind: bool) -> Block:
        names = tuple(f"{name}_{feature}" for feature in features)
        return Block(name, names, kind.pop("histogram", False), weight, **kind)

    levels = range(len(_STRUCTURE_WEIGHTS))
    grey_pairs, colour_pairs = pair_names(structure.CHANNELS), pair_names(colour.CHANNELS)
    return [
        *(block(f"structure{level}", grey_pairs, _STRUCTURE_WEIGHTS[level]) for level in levels),
        block("direction", (f"{level}_{name}" for level in levels for name in direction.NAMES), 0.3),
        block("patterns", clbp_names(_RING.neighbours), 0.3, histogram=True),
        *(block(f"colour{level}", colour_pairs, _COLOUR_WEIGHTS[level], colour=True) for level in levels),
        block("hue", colour.HUE_NAMES, 0.2, colour=True),
    ]


def _level(planes: Sequence[Floats], cover: Floats | None, palette: colour.Palette) -> tuple[NDArray, ...]:
    """One level's structure, direction and colour. `cover` is the mask's share of each halved sample."""
    grey_moments, colour_moments = Moments(len(structure.CHANNELS)), Moments(len(colour.CHANNELS))
    harmonics = []
    # The high power leaves little weight to samples near the outline, yet some to the thinnest mask.
    weights = None if cover is None else (cover / cover.max()) ** 8
    for window, core, place in tiles(planes[0].shape):
        if weights is not None and not weights[place].any():
            continue
        grey, *chroma = (plane[window] for plane in planes)
        found = structure.Structure(grey)
        weight = found.channels["one"][core] if weights is None else weights[place]
        grey_moments.add(list(found.channels.values()), core, weight)
        colour_moments.add(palette.channels(found, chroma), core, weight)
        harmonics.append([direction.harmonic_sums(scale, core, weight) for scale in found.scales])
    return (
        grey_moments.logarithm(),
        direction.strengths(np.sum(harmonics, axis=0)),
        colour_moments.logarithm(),
    )
