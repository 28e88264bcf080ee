"""The first frame of each file format. Pillow reads it, except where Pillow would lose depth."""

import logging
import math
import re
import warnings

import numpy as np
from PIL import Image, features

from ljweb.errors import InputError
from ljweb.images import jpeg
from ljweb.images.decoders.base import Encoded, Frame, loaded, optional, orientation, with_keyed_alpha
from ljweb.images.decoders.tiff import tiff_frame

__all__ = ["Encoded", "first_frame"]

# These log the damage that we report ourselves. Without a handler, Python would print it as well.
for _library in ("PIL", "tifffile"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


def first_frame(encoded: Encoded) -> Frame:
    """Decode to `(H, W)`, or to `(H, W, 2|3|4)` with any alpha last."""
    decoder = {"PNG": _png, "JPEG": _jpeg, "PNM": _pnm, "TIFF": tiff_frame, "HEIC": _heic}.get(encoded.kind)
    try:
        with warnings.catch_warnings():
            # Pillow warns of its own size limit, and of damaged metadata that we do not use.
            warnings.filterwarnings("ignore", module=r"PIL\.")
            return decoder(encoded) if decoder else loaded(encoded.header())
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(encoded.too_large) from error
    except MemoryError as error:
        raise InputError("too large for the memory available here") from error
    except Exception as error:  # decoders meet damage with errors of every type
        raise InputError(f"a damaged or truncated {encoded.kind} file") from error


def _png(encoded: Encoded) -> Frame:
    image = encoded.header()
    layout = image.tile[0].args
    if layout not in ("RGB;16B", "RGBA;16B", "LA;16B"):
        return loaded(image)

    def unpacked_as(raw_mode: str) -> np.ndarray:
        again = encoded.header()
        again.tile = [tile._replace(args=raw_mode) for tile in again.tile]
        return np.asarray(again)

    # Pillow keeps the high byte of each sample. Told the opposite byte order, it keeps the low one.
    frame = loaded(image)
    if layout == "LA;16B":
        return frame._replace(pixels=unpacked_as("RGBA").view(">u2"))
    pixels = np.asarray(image).astype(np.uint16) << 8
    pixels |= unpacked_as(layout.replace("16B", "16L"))
    return frame._replace(pixels=with_keyed_alpha(pixels, image))


def _jpeg(encoded: Encoded) -> Frame:
    image = encoded.header()
    if features.check("libjpeg_turbo") or not jpeg.has_halved_colour(image):
        return loaded(image)
    return Frame(jpeg.turbo_pixels(encoded.header), orientation(image))


def _pnm(encoded: Encoded) -> Frame:
    image = encoded.header()
    decoder, _, offset, layout = image.tile[0]
    is_deep = image.mode == "I" or (image.mode == "RGB" and decoder != "raw" and layout[-1] > 255)
    if not is_deep:
        return loaded(image)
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
    heif = optional("pillow_heif", "HEIC cannot be read in the browser; convert it to JPEG or PNG")
    encoded.file.seek(0)
    container = heif.open_heif(encoded.file, convert_hdr_to_8bit=False)
    encoded.check_size(*container.size)
    # The decoder has applied the container's rotation, which the EXIF tag only repeats.
    return Frame(np.array(container), has_more=len(container) > 1)
