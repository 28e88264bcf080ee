import numpy as np
import pytest

import ljweb
from ljweb.derivatives import jet_norm
from tests.descriptors import reference
from tests.textures import grain, photo

close = np.testing.assert_allclose
SIGMAS = [0.1, 0.25, 0.3, 0.5, 1, 1.7, 4]


@pytest.mark.parametrize("sigma", SIGMAS)
def test_polynomials_have_their_exact_derivatives(sigma):
    y, x = np.mgrid[-20:21, -20:21]
    surface = 3 * x - 2 * y + x**2 / 2 + 0.25 * x * y - y**2
    scale = sigma ** np.array([1, 1, 2, 2, 2])
    close(ljweb.jet(surface / 255, sigma)[1:, 20, 20] / scale, [3, -2, 1, 0.25, -2], atol=1e-4)


@pytest.mark.parametrize("sigma", [*SIGMAS, 30])
@pytest.mark.parametrize("shape", [(1, 1), (3, 50), (300, 260)])
def test_matches_plain_correlation_with_a_mirrored_border(sigma, shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    planes = ljweb.jet(image, sigma)
    assert planes.dtype == np.float32
    close(planes, reference.jet(image.astype(float), sigma), atol=1e-4 * (2 + sigma))


@pytest.mark.parametrize("sigma", SIGMAS)
def test_a_constant_has_derivatives_of_exactly_zero(sigma):
    planes = ljweb.jet(np.full((20, 30), 255, np.uint8), sigma)
    close(planes[0], 255, rtol=1e-6)
    assert not planes[1:].any()


def test_transposing_swaps_x_and_y_up_to_the_border():
    close(ljweb.jet(photo().T)[[0, 2, 1, 5, 4, 3]].transpose(0, 2, 1), ljweb.jet(photo()), atol=1e-4)


@pytest.mark.parametrize(
    ("dtype", "step"),
    [("u1", 1), ("i1", 1), ("u2", 1 / 257), ("i2", 1 / 257), ("u4", 1), ("i8", 1), ("f2", 255), ("f8", 255)],
)
def test_a_falling_ramp_is_negative_in_every_type(dtype, step):
    ramp = np.tile(np.arange(40, 0, -1), (40, 1)).astype(dtype)
    assert ljweb.jet(ramp)[1, 20, 20] == pytest.approx(-step, rel=1e-5)


def test_the_norm_ignores_brightness_and_direction():
    image = grain() / 255
    close(jet_norm(ljweb.jet(np.rot90(image) + 1)), np.rot90(jet_norm(ljweb.jet(image))), atol=1e-3)
    assert jet_norm(np.arange(6.0)) == pytest.approx(np.sqrt(1 + 4 + (9 + 2 * 16 + 25) / 2))
