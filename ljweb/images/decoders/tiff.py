"""TIFF: by Pillow where that is exact, and otherwise by tifffile."""

import math
import os
from typing import Any

import numpy as np

from ljweb.errors import InputError
from ljweb.images.decoders.base import Encoded, Frame, loaded, optional

_SUBFILE_TYPE, _BITS, _PHOTOMETRIC, _ORIENTATION, _SAMPLE_FORMAT = 254, 258, 262, 274, 339
_STRIP_OFFSETS, _STRIP_BYTES = 273, 279
_COMMON_COMPRESSIONS = (
    "raw",
    "tiff_lzw",
    "tiff_adobe_deflate",
    "tiff_deflate",
    "packbits",
    "jpeg",
    "tiff_jpeg",
    "group3",
    "group4",
    "tiff_ccitt",
)
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _PALETTE, _CMYK = 0, 1, 2, 3, 5
_CONVERT_TIFF = "convert it to a 16-bit PNG, or to a grey or RGB TIFF without compression"


def tiff_frame(encoded: Encoded) -> Frame:
    try:
        image = encoded.header()
    except SyntaxError:  # Pillow's word for a layout that it does not know
        return _by_tifffile(encoded)
    tags = image.tag_v2
    if tags.get(_SUBFILE_TYPE, 0) & 1:
        raise InputError("starts with a thumbnail, as camera RAW files do; convert it to a plain TIFF or PNG")
    if image.info["compression"] not in _COMMON_COMPRESSIONS:
        return _by_tifffile(encoded)
    ends = map(sum, zip(tags.get(_STRIP_OFFSETS, ()), tags.get(_STRIP_BYTES, ()), strict=False))
    if image.use_load_libtiff and max(ends, default=0) > encoded.file.seek(0, os.SEEK_END):
        raise EOFError  # before libtiff meets the end, and prints a complaint of its own
    sample = (tags.get(_SAMPLE_FORMAT, (1,))[0], max(tags.get(_BITS, (1,))))
    if sample[0] == 1 and sample[1] <= 8:
        return loaded(image)
    # Pillow is exact for these too, and unlike tifffile it has LZW in the browser.
    exact = {(1, 16): "u2", (2, 16): "i2", (3, 32): "f4"} if tags.prefix == b"II" else {(1, 16): "u2"}
    if sample in exact and tags.get(_PHOTOMETRIC) == _BLACK_IS_ZERO and len(image.getbands()) == 1:
        frame = loaded(image)
        return frame._replace(pixels=frame.pixels.astype(exact[sample], copy=False))
    return _by_tifffile(encoded)


def _by_tifffile(encoded: Encoded) -> Frame:
    unreadable = f"this kind of TIFF cannot be read in full here; {_CONVERT_TIFF}"
    tifffile = optional("tifffile", unreadable)
    encoded.file.seek(0)
    with tifffile.TiffFile(encoded.file, name="picture") as tiff:
        page = tiff.pages.first
        encoded.check_size(page.imagewidth, page.imagelength)
        if max(page.size, math.prod(page.chunks)) > 4 * encoded.max_pixels:
            raise InputError(f"its channels together are {encoded.too_large}")
        known = page.photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _PALETTE, _CMYK)
        if not known or page.dtype is None or page.dtype.kind not in "uif":
            raise InputError(unreadable)
        _, depth, height, width, _ = page.shaped
        try:
            samples = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        except Exception:
            optional("imagecodecs", unreadable)  # without it, the likely cause is the compression
            raise
        pixels, dropped = _tiff_colours(np.moveaxis(samples, 0, -1).reshape(height, width, -1), page)
        has_more = dropped or depth > 1 or tiff.pages.is_multipage
        return Frame(pixels, page.tags.valueof(_ORIENTATION), has_more)


def _tiff_colours(samples: np.ndarray, page: Any) -> tuple[np.ndarray, bool]:
    """Grey or RGB, with any alpha, from `(H, W, samples)`; and whether further channels were left out."""
    white = 1 if samples.dtype.kind == "f" else min(2**page.bitspersample - 1, np.iinfo(samples.dtype).max)
    count = {_RGB: 3, _CMYK: 4}.get(page.photometric, 1)
    colours, extra = samples[..., :count], samples[..., count:]
    if page.photometric == _WHITE_IS_ZERO:
        colours = ~colours if samples.dtype.kind == "i" else white - colours
    elif page.photometric == _PALETTE:
        colours = page.colormap.T[colours[..., 0]]
    elif page.photometric == _CMYK:
        light = (white - colours[..., :3]) * ((white - colours[..., 3:]) / np.float32(white))
        colours = (light if white == 1 else np.rint(light)).astype(samples.dtype)
    if page.extrasamples[:1] in ((1,), (2,)):
        colours, extra = np.dstack([colours, extra[..., 0]]), extra[..., 1:]
    return colours[..., 0] if colours.shape[2] == 1 else colours, extra.size > 0
