from io import BytesIO

import numpy as np
import pytest
from PIL import Image, features

from ljweb.images.jpeg import has_halved_colour, turbo_pixels


def jpeg(shape, **options):
    file = BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 256, shape, np.uint8)).save(file, "JPEG", **options)
    return lambda: Image.open(BytesIO(file.getvalue()))


@pytest.mark.skipif(not features.check("libjpeg_turbo"), reason="needs libjpeg-turbo to compare with")
@pytest.mark.parametrize("size", [(5, 5), (16, 32), (33, 47), (34, 7), (701, 302)])
@pytest.mark.parametrize("progressive", [False, True])
def test_the_pixels_are_those_of_libjpeg_turbo(size, progressive):
    opened = jpeg((*size, 3), quality=95, subsampling="4:2:0", progressive=progressive)
    assert has_halved_colour(opened())
    np.testing.assert_array_equal(turbo_pixels(opened), opened())


def test_other_jpegs_are_left_to_pillow():
    others = [jpeg((32, 32)), *(jpeg((32, 32, 3), subsampling=kind) for kind in ("4:4:4", "4:2:2"))]
    assert not any(has_halved_colour(opened()) for opened in others)
