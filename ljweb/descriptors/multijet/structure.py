"""Grey channels: what kind of structure there is around each place, whatever its direction.

Most are the local mean of a quantity that grows with contrast, divided by the local mean of the jet's norm.
"""

import numpy as np

from ljweb.descriptors.multijet.jets import COARSE, FINE, Jet, length
from ljweb.descriptors.multijet.pyramid import near_means, wide_means
from ljweb.images.picture import Floats

_FLOOR = 0.002  # of the picture's deviation: fainter structure fades out
_ENVELOPE_SIGMA = 0.6

SCALES = ("fine", "coarse")
_AT_EACH_SCALE = (
    *("energy", "slope", "saddle", "polarity", "ridge", "bend", "oriented"),
    *("onefold", "twofold", "fourfold"),
    *("envslope", "envblob", "envsaddle", "envalong"),
    *("wideenergy", "widepolarity", "widetwofold", "widefourfold"),
)
CHANNELS = (
    *("one", "tone", "balance", "slopes", "saddles", "blobs", "axes"),
    *(f"{scale}-{name}" for scale in SCALES for name in _AT_EACH_SCALE),
)


class Scale:
    """The channels of one jet, on the halved grid."""

    def __init__(self, plane: Floats, sigma: float) -> None:
        self.jet = jet = Jet(plane, sigma)
        means = near_means(jet.norm, *_quantities(jet))
        self.energy = energy = means[0] + _FLOOR
        shares = means[1:] / energy
        self.onefold, self.twofold, self.fourfold = shares[:2], shares[2:4], shares[4:6]
        envelope = Jet(energy, _ENVELOPE_SIGMA)
        wide_energy, *wide = wide_means(energy, *means[3:8])
        polarity, slope, saddle, ridge, bend, oriented = shares[6:]
        channels = (
            *(np.sqrt(energy), slope, saddle, polarity, ridge, bend, oriented),
            *(length(*self.onefold), length(*self.twofold), length(*self.fourfold)),
            envelope.slope / energy,
            2 * envelope.blob / energy,
            2 * envelope.saddle / energy,
            2 * (self.twofold[0] * envelope.plus + self.twofold[1] * envelope.cross) / energy,
            2 * energy / (energy + wide_energy),
            wide[4] / wide_energy,
            length(*wide[:2]) / wide_energy,
            length(*wide[2:4]) / wide_energy,
        )
        self.channels = dict(zip(_AT_EACH_SCALE, channels, strict=True))


class Structure:
    """Both scales of a standardised plane, and how they agree."""

    def __init__(self, plane: Floats) -> None:
        self.scales = self.fine, self.coarse = Scale(plane, FINE), Scale(plane, COARSE)
        fine, coarse = self.fine.jet, self.coarse.jet
        self.grey, norms, *products = near_means(
            plane,
            fine.norm * coarse.norm,
            fine.slopes_with(coarse),
            fine.plus * coarse.plus + fine.cross * coarse.cross,
            fine.blob * coarse.blob,
        )
        channels = (
            np.ones_like(norms),
            self.grey / np.sqrt(self.grey**2 + 1) / 2,
            (self.fine.energy - self.coarse.energy) / (self.fine.energy + self.coarse.energy),
            *(product / (norms + _FLOOR**2) for product in products),
            (self.fine.twofold * self.coarse.twofold).sum(axis=0),
            *self.fine.channels.values(),
            *self.coarse.channels.values(),
        )
        self.channels = dict(zip(CHANNELS, channels, strict=True))


def _quantities(jet: Jet) -> tuple[Floats, ...]:
    """Three vectors that turn by θ, 2θ and 4θ with the picture, then six numbers that stay."""
    inverse = 1 / jet.norm
    edge_x, edge_y = (jet.x**2 - jet.y**2) * inverse, 2 * jet.x * jet.y * inverse
    line = 2 * jet.blob * inverse
    # Edges and lines that run the same way add up in this axis.
    axis_x, axis_y = edge_x + line * jet.plus, edge_y + line * jet.cross
    oriented = length(axis_x, axis_y) + 1e-7
    steepness = jet.slope * inverse
    return (
        *(jet.x * steepness, jet.y * steepness),
        *(axis_x, axis_y),
        *((axis_x**2 - axis_y**2) / oriented, 2 * axis_x * axis_y / oriented),
        *(jet.polarity(), jet.slope, jet.saddle),
        line * jet.saddle / 2,
        2 * (jet.plus * edge_x + jet.cross * edge_y) * inverse,
        oriented,
    )
