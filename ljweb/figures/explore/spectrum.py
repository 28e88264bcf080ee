"""The power spectrum, under the cells of `fourier` and under the filters of `gabor`."""

import numpy as np
from PIL import Image, ImageDraw

from ljweb.descriptors.spectra import GABOR_ANGLES, GABOR_SCALES, RINGS, SECTORS, gabor_gain
from ljweb.images.display import Bytes, plane_image
from ljweb.images.masks import outline
from ljweb.images.picture import Floats

_SIDE = 448
_LINE, _CHOSEN = (86, 180, 233), (255, 214, 10)
_WAVE_REACH = 32


def spectrum_image(grey: Floats) -> Bytes:
    """Log power, with frequency 0 in the middle and half a cycle a pixel at each edge."""
    power = np.abs(np.fft.fftshift(np.fft.fft2(grey - grey.mean())))
    shown = Image.fromarray(plane_image(np.log(power + (np.median(power) or 1))))
    return np.array(shown.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR))


def with_rings_and_sectors(spectrum: Bytes) -> Bytes:
    image, middle = Image.fromarray(spectrum), _SIDE / 2
    pen = ImageDraw.Draw(image)
    for ring in range(1, RINGS + 1):
        pen.circle((middle, middle), middle * ring / RINGS, outline=_LINE)
    for angle in (np.arange(SECTORS) + 0.5) * np.pi / SECTORS:
        x, y = middle * np.cos(angle), middle * np.sin(angle)
        pen.line([(middle - x, middle - y), (middle + x, middle + y)], _LINE)
    return np.array(image)


def with_gabor_bank(spectrum: Bytes, scale: int, turn: int) -> Bytes:
    """Each filter's outline at half its gain. The chosen one is also tinted."""
    u = np.linspace(-0.5, 0.5, _SIDE, dtype=np.float32)
    shown = spectrum.copy()
    for each in np.ndindex(GABOR_SCALES, GABOR_ANGLES):
        shown[outline(gabor_gain(u, -u[:, None], *each) > 0.25)] = _LINE
    chosen = gabor_gain(u, -u[:, None], scale, turn) > 0.25
    shown[chosen] = shown[chosen] // 2 + np.array(_CHOSEN, np.uint8) // 2
    shown[outline(chosen)] = _CHOSEN
    return shown


def gabor_wave(scale: int, turn: int) -> Bytes:
    """The filter itself, in a frame of 64 pixels."""
    wave = np.fft.fftshift(np.fft.ifft2(_gain((2 * _WAVE_REACH,) * 2, scale, turn)).real)
    return plane_image(wave.astype(np.float32), signed=True)


def gabor_response(grey: Floats, scale: int, turn: int) -> Floats:
    """How strongly the filter answers at each pixel."""
    return np.abs(np.fft.ifft2(np.fft.fft2(grey - grey.mean()) * _gain(grey.shape, scale, turn)))


def _gain(shape: tuple[int, ...], scale: int, turn: int) -> Floats:
    v, u = (np.fft.fftfreq(side).astype(np.float32) for side in shape)
    return np.sqrt(gabor_gain(u, -v[:, None], scale, turn))
