"""What a camera does to a texture: noise, rotation, zoom and exposure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ljweb.errors import InputError
from ljweb.images.masks import filled
from ljweb.images.picture import Floats, Picture, from_intensity
from ljweb.images.preparation import resize

Seed = int | Sequence[int]


@dataclass(frozen=True)
class Noise:
    """Gaussian noise: at `snr` dB, unclipped, or of `variance` on a 0..1 scale, clipped."""

    snr: float | None = None
    variance: float | None = None

    def __post_init__(self) -> None:
        if self.snr is not None and self.variance is not None:
            raise InputError("give noise as an SNR or as a variance, not both")
        if self.snr is not None and not -100 <= self.snr <= 1000:
            raise InputError(f"the SNR is in dB, from -100 to 1000, got {self.snr!r}")
        if self.variance is not None and not 0 <= self.variance <= 1:
            raise InputError(f"the noise variance is from 0 to 1, got {self.variance!r}")

    def add(self, picture: Picture, seed: Seed = 0) -> Picture:
        """Every channel gets the same noise, so that the grey picture has the stated amount too."""
        if self.snr is not None:
            inside = True if picture.mask is None else picture.mask
            deviation = picture.grey().std(where=inside, dtype=np.float64) * 10 ** (-self.snr / 20)
        elif self.variance is not None:
            deviation = 255 * math.sqrt(self.variance)
        else:
            return picture
        noise = np.random.default_rng(seed).standard_normal(picture.shape, np.float32) * np.float32(deviation)
        noisy = picture.intensity()
        noisy += noise[..., None] if picture.is_colour else noise
        return from_intensity(noisy if self.snr is not None else noisy.clip(0, 255), picture.mask)


@dataclass(frozen=True)
class Distortion:
    """Noise in dB, rotation in degrees anticlockwise, zoom as a factor and exposure in stops."""

    snr: float | None = None
    rotation: float = 0
    zoom: float = 1
    exposure: float = 0

    def apply(self, picture: Picture, seed: Seed = 0) -> Picture:
        """The picture at its own size, mirrored where the view reaches past its border."""
        if self.rotation % 360 or self.zoom != 1:
            picture = _turned(resize(picture, self.zoom), self.rotation, picture.shape)
        if self.exposure:
            intensity = picture.intensity()
            white = max(255, (intensity if picture.mask is None else intensity[picture.mask]).max(initial=0))
            picture = from_intensity(
                np.minimum(intensity * np.float32(2**self.exposure), white), picture.mask
            )
        return Noise(snr=self.snr).add(picture, seed)


def _turned(picture: Picture, degrees: float, shape: tuple[int, int]) -> Picture:
    """A view of `shape` on the picture, turned about its centre."""
    height, width = shape
    reach = math.ceil(math.hypot(height, width) / 2) + 3
    margins = [(max(0, reach - side // 2),) * 2 for side in picture.shape]

    def view(plane: Floats, resample: Image.Resampling) -> Floats:
        mirrored = Image.fromarray(np.pad(plane, margins, mode="symmetric"))
        left, top = (mirrored.width - width) // 2, (mirrored.height - height) // 2
        turned = mirrored.rotate(degrees, resample, center=(left + width / 2, top + height / 2))
        return np.array(turned.crop((left, top, left + width, top + height)))

    channels = np.atleast_3d(picture.intensity()).transpose(2, 0, 1)
    planes = [view(filled(channel, picture.mask), Image.Resampling.BICUBIC) for channel in channels]
    intensity = np.dstack(planes) if picture.is_colour else planes[0]
    if picture.mask is None:
        return from_intensity(intensity)
    return from_intensity(intensity, view(picture.mask.astype(np.float32), Image.Resampling.NEAREST) > 0)
