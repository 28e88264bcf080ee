"""The sample textures that ship with ljweb. Their credits are beside them, in credits.csv."""

import csv
from functools import cache

import numpy as np
from PIL import Image, ImageOps

from ljweb.images.display import Bytes
from ljweb.images.picture import Picture, as_picture
from ljweb.images.reading import read_image
from ljweb.resources import SAMPLES

SAMPLE_NAMES = sorted(path.stem for path in SAMPLES.glob("*.jpg"))


@cache
def sample(name: str) -> Picture:
    pixels = read_image(SAMPLES / f"{name}.jpg")
    pixels.flags.writeable = False  # every visitor of a server gets this array
    return as_picture(pixels)


def halves(name: str) -> tuple[Picture, Picture]:
    """The left half, from which the `gallery` model learned, and the right half, which it has never seen."""
    picture = sample(name)
    height, half = picture.shape[0], picture.shape[1] // 2
    return picture.window(0, 0, height, half), picture.window(0, half, height, half)


def sample_icon(name: str, side: int) -> Bytes:
    """A small square of the right half, decoded at a quarter of its size for speed."""
    with Image.open(SAMPLES / f"{name}.jpg") as image:
        image.draft("RGB", (image.width // 4, image.height // 4))
        right = image.crop((image.width // 2, 0, image.width, image.height))
    return np.asarray(ImageOps.fit(right, (side, side)))


def sample_title(name: str) -> str:
    return name.replace("_", " ")


def sample_credit(name: str) -> str:
    rows = csv.DictReader((SAMPLES / "credits.csv").read_text("utf-8").splitlines())
    return next(f"{row['author']}, {row['licence']}, cropped" for row in rows if row["file"] == f"{name}.jpg")
