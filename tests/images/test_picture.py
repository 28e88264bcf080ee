import numpy as np
import pytest
from PIL import Image

from ljweb import InputError
from ljweb.images.display import displayable, plane_image, thumbnail
from ljweb.images.distortions import Distortion, Noise
from ljweb.images.picture import as_picture
from ljweb.images.preparation import Preparation
from tests.textures import disc, grain, photo

close = np.testing.assert_allclose


@pytest.mark.parametrize(
    ("image", "mask", "cause"),
    [
        (np.zeros((3, 40, 40)), None, "channels first"),
        (np.zeros(40), None, "a picture has shape"),
        (np.zeros((0, 40)), None, "empty"),
        (np.full((40, 40), np.nan), None, "NaN or infinity"),
        (np.full((40, 40), -np.inf), disc((40, 40)), "NaN or infinity"),
        (np.full((40, 40), 1e300), None, "values as large as"),
        (np.zeros((40, 40), complex), None, "real numbers"),
        ("bark.jpg", None, "read_image"),
        ([[1, 2], [3]], None, "rows of one length"),
        (np.ma.masked_equal(np.eye(40), 0), None, "masked array"),
        (np.zeros((40, 40, 4)), None, "fully transparent"),
        (np.zeros((40, 40)), np.zeros((40, 40)), "mask is empty"),
        (np.zeros((40, 40)), np.ones((40, 41)), r"mask has shape \(40, 41\)"),
        (np.broadcast_to(np.uint8(0), (13_000, 13_000)), None, "limit of 150 megapixels"),
    ],
)
def test_bad_input_names_its_cause(image, mask, cause):
    with pytest.raises(InputError, match=cause):
        as_picture(image, mask)


def test_grey_weighs_the_channels():
    close(as_picture(np.eye(3)[None]).grey(), [[0.299 * 255, 0.587 * 255, 0.114 * 255]], rtol=1e-6)


def test_a_pillow_palette_gives_colours_and_not_indices():
    image = Image.fromarray(photo((40, 40, 3))).quantize(16)
    np.testing.assert_array_equal(as_picture(image).pixels, np.asarray(image.convert("RGB")))


def test_steps_run_in_order():
    picture = as_picture(photo((110, 210, 3)))
    (cropped,) = Preparation(crop=(1, 2, 9, 8)).apply(picture)
    np.testing.assert_array_equal(cropped.pixels, picture.pixels[1:-9, 8:-2])
    tiles = Preparation(crop=(1, 2, 9, 8), size=50, grey=True, tile=32).apply(picture)
    assert [tile.pixels.shape for tile in tiles] == [(32, 32)] * 3


def test_resizing_keeps_depth_and_does_not_alias():
    checks = (np.indices((300, 300)).sum(axis=0) % 2 * 2 + 1000).astype(np.uint16)
    (small,) = Preparation(size=64).apply(as_picture(checks))
    close(small.grey()[4:-4, 4:-4] * 257, 1001, atol=0.01)


def test_resizing_lets_nothing_in_from_outside_the_mask():
    mask = disc((72, 88))
    black, white = (
        Preparation(size=50).apply(as_picture(np.where(mask, photo(), np.uint8(outside)), mask))[0]
        for outside in (0, 255)
    )
    np.testing.assert_array_equal(black.pixels, white.pixels)


def test_tiles_mostly_outside_the_mask_are_dropped():
    mask = np.zeros((64, 100), bool)
    mask[:, :50], mask[:10] = True, True
    tiles = Preparation(tile=32).apply(as_picture(grain((64, 100)), mask))
    assert [tile.mask is None for tile in tiles] == [True, False, True, False]


@pytest.mark.parametrize("steps", [{"crop": (1, 2, 3)}, {"crop": (0, 0, -1, 0)}, {"size": 8}, {"tile": 40.5}])
def test_bad_steps_are_refused(steps):
    with pytest.raises(InputError, match=next(iter(steps))):
        Preparation(**steps)


@pytest.mark.parametrize("shape", [(200, 200), (200, 200, 3)])
def test_noise_has_the_stated_snr_and_is_seeded(shape):
    picture = as_picture(photo(shape))
    noisy = Noise(snr=10).add(picture, seed=1)
    snr = 10 * np.log10(picture.grey().var() / (noisy.grey() - picture.grey()).var())
    assert snr == pytest.approx(10, abs=0.1)
    np.testing.assert_array_equal(noisy.pixels, Noise(snr=10).add(picture, seed=1).pixels)


def test_noise_of_a_variance_is_clipped():
    assert Noise(variance=0.01).add(as_picture(np.full((200, 200), 0.5))).pixels.var() == pytest.approx(
        0.01, 0.05
    )
    assert Noise(variance=0.1).add(as_picture(np.ones((40, 40)))).pixels.max() == 1


def test_rotation_is_anticlockwise_zoom_enlarges_and_exposure_clips():
    picture = as_picture(photo((64, 64)))
    close(Distortion(rotation=90).apply(picture).grey(), np.rot90(picture.pixels), atol=1e-3)
    ramp = as_picture(np.tile(np.arange(64, dtype=np.uint8), (64, 1)))
    close(np.diff(Distortion(zoom=2).apply(ramp).grey()).mean(), 0.5, atol=0.01)
    close(Distortion(exposure=1).apply(picture).grey(), np.minimum(2.0 * picture.pixels, 255), atol=1e-3)


def test_deep_data_is_shown_stretched_and_bytes_as_they_are():
    twelve_bit = displayable(as_picture((grain() * 16).astype(np.uint16)), longest=44)
    assert (twelve_bit.shape, twelve_bit.min(), twelve_bit.max()) == ((36, 44), 0, 255)
    np.testing.assert_array_equal(displayable(as_picture(photo() // 4)), photo() // 4)


def test_signed_planes_are_blue_below_zero_and_red_above():
    below, zero, above = plane_image(np.array([[-2, 0, 1]], np.float32), signed=True)[0].astype(int)
    assert below[2] > below[0] and above[0] > above[2] and zero.min() > 240


def test_a_thumbnail_outlines_the_mask():
    shown = thumbnail(as_picture(np.full((80, 80), 90, np.uint8), disc((80, 80))), longest=40)
    assert {tuple(colour) for colour in shown.reshape(-1, 3)} == {(30, 30, 30), (90, 90, 90), (255, 214, 10)}
