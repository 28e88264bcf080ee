"""Seeded pictures for tests."""

import numpy as np
from scipy import ndimage


def grain(shape=(72, 88), seed=0, size=1.0):
    """A random texture as floats on 0..255, with no two values alike."""
    values = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape), size, axes=(0, 1))
    return (values - values.min()) / np.ptp(values) * 255


def photo(shape=(72, 88), seed=0):
    """A uint8 texture with what makes ties in real pictures: a burnt-out area and a few flat blocks."""
    pixels = grain(shape, seed).round().astype(np.uint8)
    pixels[:20, :24] = 255
    pixels[-12:, -16:] = 93
    return pixels


def disc(shape, share=0.45):
    rows, columns = np.indices(shape)
    return np.hypot(rows - shape[0] / 2, columns - shape[1] / 2) < share * min(shape)
