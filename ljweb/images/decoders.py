"""The first frame of each file format. Pillow reads it, except where Pillow would lose depth."""

import importlib
import math
import re
import warnings
from types import ModuleType
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import Image

from ljweb.errors import InputError

# Made directly, not by Image.open: our size limit then stands in for Pillow's, and one plugin is imported.
_PLUGINS = {
    "PNG": "Png",
    "JPEG": "Jpeg",
    "TIFF": "Tiff",
    "BMP": "Bmp",
    "GIF": "Gif",
    "WebP": "WebP",
    "PNM": "Ppm",
    "Sun": "Sun",
}
_SUBFILE_TYPE, _BITS, _PHOTOMETRIC, _ORIENTATION, _SAMPLE_FORMAT = 254, 258, 262, 274, 339
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _PALETTE, _CMYK = 0, 1, 2, 3, 5
_CONVERT_TIFF = "convert it to a 16-bit PNG, or to a grey or RGB TIFF without compression"


class Frame(NamedTuple):
    pixels: np.ndarray
    orientation: object = None  # the EXIF value that is still to be applied
    has_more: bool = False


class Encoded(NamedTuple):
    """A seekable file of a known format, and the most pixels that it may hold."""

    file: BinaryIO
    kind: str
    max_pixels: int

    @property
    def too_large(self) -> str:
        return f"over the limit of {self.max_pixels / 1e6:g} megapixels"

    def check_size(self, width: int, height: int) -> None:
        if width * height > self.max_pixels:
            raise InputError(f"{width} × {height} pixels is {self.too_large}")
        if min(width, height) < 1:
            raise InputError("the picture has no pixels")

    def header(self) -> Any:
        """A Pillow image whose size is allowed, and whose pixels are not yet read."""
        plugin = _PLUGINS[self.kind]
        self.file.seek(0)
        image = getattr(importlib.import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(self.file)
        self.check_size(*image.size)
        return image


def first_frame(encoded: Encoded) -> Frame:
    """Decode to `(H, W)`, or to `(H, W, 2|3|4)` with any alpha last."""
    decoder = {"PNG": _png, "PNM": _pnm, "TIFF": _tiff, "HEIC": _heic}.get(encoded.kind)
    try:
        with warnings.catch_warnings():
            # Pillow warns of its own size limit, and of damaged metadata that we do not use.
            warnings.filterwarnings("ignore", module=r"PIL\.")
            return decoder(encoded) if decoder else _loaded(encoded.header())
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(encoded.too_large) from error
    except MemoryError as error:
        raise InputError("too large for the memory available here") from error
    except Exception as error:  # decoders meet damage with errors of every type
        detail = " ".join(str(error).split())
        raise InputError(f"a damaged or truncated {encoded.kind} file ({detail})") from error


def _optional(module: str, advice: str) -> ModuleType:
    """A decoder that is always installed natively, but may be missing in the browser."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(advice) from error


def _loaded(image: Any) -> Frame:
    has_more = getattr(image, "is_animated", False)
    pixels = _pillow_pixels(image)
    return Frame(pixels, _orientation(image), has_more)


def _orientation(image: Image.Image) -> object:
    try:
        return image.getexif().get(_ORIENTATION)
    except Exception:  # damaged metadata does not spoil the pixels
        return None


def _pillow_pixels(image: Image.Image) -> np.ndarray:
    image.load()
    if image.mode.startswith(("I", "F")):
        return _with_keyed_alpha(np.asarray(image), image)
    is_grey = image.mode in ("1", "L", "LA") or (image.mode == "P" and _has_grey_palette(image))
    mode = ("L" if is_grey else "RGB") + ("A" if image.has_transparency_data else "")
    if image.mode == "P" and mode == "LA":
        image = image.convert("RGBA")
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _has_grey_palette(image: Image.Image) -> bool:
    palette = image.getpalette() or []
    return palette[0::3] == palette[1::3] == palette[2::3]


def _with_keyed_alpha(pixels: np.ndarray, image: Image.Image) -> np.ndarray:
    """A PNG may declare one value transparent, which Pillow honours at 8 bits only."""
    if "transparency" not in image.info:
        return pixels
    visible = (np.atleast_3d(pixels) != image.info["transparency"]).any(axis=2)
    return np.dstack([pixels, visible * np.uint16(65535)])


def _png(encoded: Encoded) -> Frame:
    image = encoded.header()
    layout = image.tile[0].args
    if layout not in ("RGB;16B", "RGBA;16B", "LA;16B"):
        return _loaded(image)

    def unpacked_as(raw_mode: str) -> np.ndarray:
        again = encoded.header()
        again.tile = [tile._replace(args=raw_mode) for tile in again.tile]
        return np.asarray(again)

    # Pillow keeps the high byte of each sample. Told the opposite byte order, it keeps the low one.
    frame = _loaded(image)
    if layout == "LA;16B":
        return frame._replace(pixels=unpacked_as("RGBA").view(">u2"))
    pixels = np.asarray(image).astype(np.uint16) << 8
    pixels |= unpacked_as(layout.replace("16B", "16L"))
    return frame._replace(pixels=_with_keyed_alpha(pixels, image))


def _pnm(encoded: Encoded) -> Frame:
    image = encoded.header()
    decoder, _, offset, layout = image.tile[0]
    is_deep = image.mode == "I" or (image.mode == "RGB" and decoder != "raw" and layout[-1] > 255)
    if not is_deep:
        return _loaded(image)
    # Pillow would rescale these samples, and cut colour to 8 bits.
    shape = (image.height, image.width) + ((3,) if image.mode == "RGB" else ())
    count = math.prod(shape)
    encoded.file.seek(offset)
    if decoder == "ppm_plain":
        samples = np.array(re.sub(rb"#.*", b"", encoded.file.read()).split()[:count], np.uint16)
    else:
        samples = np.frombuffer(encoded.file.read(2 * count), ">u2")
    return Frame(samples.reshape(shape))


def _heic(encoded: Encoded) -> Frame:
    heif = _optional("pillow_heif", "HEIC cannot be read in the browser; convert it to JPEG or PNG")
    encoded.file.seek(0)
    container = heif.open_heif(encoded.file, convert_hdr_to_8bit=False)
    encoded.check_size(*container.size)
    # The decoder has applied the container's rotation, which the EXIF tag only repeats.
    return Frame(np.asarray(container), has_more=len(container) > 1)


def _tiff(encoded: Encoded) -> Frame:
    try:
        image = encoded.header()
    except SyntaxError:  # Pillow's word for a layout that it does not know
        return _deep_tiff(encoded)
    tags = image.tag_v2
    if tags.get(_SUBFILE_TYPE, 0) & 1:
        raise InputError("starts with a thumbnail, as camera RAW files do; convert it to a plain TIFF or PNG")
    sample = (tags.get(_SAMPLE_FORMAT, (1,))[0], max(tags.get(_BITS, (1,))))
    if sample[0] == 1 and sample[1] <= 8:
        return _loaded(image)
    # Pillow is exact for these too, and unlike tifffile it has LZW in the browser.
    exact = {(1, 16): "u2", (2, 16): "i2", (3, 32): "f4"} if tags.prefix == b"II" else {(1, 16): "u2"}
    if sample in exact and tags.get(_PHOTOMETRIC) == _BLACK_IS_ZERO and len(image.getbands()) == 1:
        frame = _loaded(image)
        return frame._replace(pixels=frame.pixels.astype(exact[sample], copy=False))
    return _deep_tiff(encoded)


def _deep_tiff(encoded: Encoded) -> Frame:
    unreadable = f"this kind of TIFF cannot be read in full here; {_CONVERT_TIFF}"
    tifffile = _optional("tifffile", unreadable)
    encoded.file.seek(0)
    with tifffile.TiffFile(encoded.file, name="picture") as tiff:
        page = tiff.pages.first
        encoded.check_size(page.imagewidth, page.imagelength)
        if max(page.size, math.prod(page.chunks)) > 4 * encoded.max_pixels:
            raise InputError(f"its channels together are {encoded.too_large}")
        known = page.photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _PALETTE, _CMYK)
        if not known or page.dtype is None or page.dtype.kind not in "uif":
            raise InputError(unreadable)
        if page.compression not in tifffile.TIFF.DECOMPRESSORS or page.predictor == 3:
            _optional("imagecodecs", unreadable)
        _, depth, height, width, _ = page.shaped
        samples = page.asarray(squeeze=False, maxworkers=1)[:, 0]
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
