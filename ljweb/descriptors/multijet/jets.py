"""The jet in the parts that a rotation keeps apart."""

import numpy as np

from ljweb.derivatives import PLANE_NAMES, jet_of_plane
from ljweb.images.picture import Floats

FINE, COARSE = 0.45, 0.9  # σ, in pixels of a level


class Jet:
    """When the picture turns by θ, (x, y) turns by θ, (plus, cross) by 2θ, and the rest stays."""

    def __init__(self, plane: Floats, sigma: float) -> None:
        self.x, self.y, xx, self.cross, yy = jet_of_plane(plane, sigma, PLANE_NAMES[1:])
        self.blob, self.plus = (xx + yy) / 2, (xx - yy) / 2
        slope, saddle = self.x**2 + self.y**2, self.plus**2 + self.cross**2
        self.norm = np.sqrt(slope + saddle + self.blob**2 + 1e-14)  # never 0, so that it can divide
        self.slope, self.saddle = np.sqrt(slope), np.sqrt(saddle)

    def polarity(self) -> Floats:
        """Positive in dark spots and lines, negative in bright ones."""
        return self.blob * np.abs(self.blob) / self.norm

    def slopes_with(self, other: "Jet") -> Floats:
        return self.x * other.x + self.y * other.y


def length(x: Floats, y: Floats) -> Floats:
    """Several times faster than `np.hypot`, whose care for overflow is not needed here."""
    return np.sqrt(x * x + y * y)
