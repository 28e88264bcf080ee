"""Keeping what lies outside a mask, and the mask's outline, out of every filter."""

import numpy as np

from ljweb.images.picture import Floats, Mask

_FILL_STEPS = (1, 2, 4, 8, 16)
_FILL_FALLOFF = np.float32(1 / 8)
_TAPER_STEPS = (1, 1, 2, 2)


def filled(values: Floats, mask: Mask | None) -> Floats:
    """A plane whose outside continues its inside smoothly, and fades to the inside's mean far from it."""
    if mask is None:
        return values
    mean = np.float32(values.mean(where=mask, dtype=np.float64))
    fill = _spread(np.where(mask, values - mean, np.float32(0)))
    fill /= _spread(mask.astype(np.float32)) + _FILL_FALLOFF ** (len(_FILL_STEPS) + 1)
    fill += mean
    np.copyto(fill, values, where=mask)
    return fill


def tapered(mask: Mask) -> Floats:
    """A window that is zero outside the mask, and rises to one a few pixels inside its outline."""
    window = mask.astype(np.float32)
    for step in _TAPER_STEPS:
        window = _blurred(window, step)
    return np.square(np.square(window)) * mask


def outline(mask: Mask) -> Mask:
    """The inside pixels that touch the outside."""
    padded = np.pad(mask, 1, mode="edge")
    return mask & ~(padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:])


def _spread(values: Floats) -> Floats:
    """A sum of ever wider blurs, in which the narrow ones weigh most."""
    total = np.zeros_like(values)
    for step in _FILL_STEPS:
        values = _blurred(values, step)
        values *= _FILL_FALLOFF
        total += values
    return total


def _blurred(values: Floats, step: int) -> Floats:
    """The taps 1 2 1, `step` pixels apart, along both axes, with zeros beyond the border."""
    tall = values + values
    tall[step:] += values[:-step]
    tall[:-step] += values[step:]
    wide = tall + tall
    wide[:, step:] += tall[:, :-step]
    wide[:, :-step] += tall[:, step:]
    wide /= np.float32(16)
    return wide
