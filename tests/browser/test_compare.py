import csv
import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import ljweb
from ljweb.figures.comparison import HEADS
from ljweb.images.samples import halves, sample
from ljweb.resources import SAMPLES


def scoreboard(page):
    """Each head's verdict and probability, as shown."""
    cells = page.locator(".lj-scoreboard [data-head]")
    expect(cells).to_have_count(len(HEADS))
    return {cell.get_attribute("data-head"): " ".join(cell.inner_text().split()) for cell in cells.all()}


def region(page):
    return [int(number) for number in page.url.split("region=")[1].split("&")[0].split("%2C")]


def test_opens_on_a_finished_comparison_that_noise_changes(app):
    page = app.open()
    clean = scoreboard(page)
    assert all(verdict.startswith("✓") for verdict in clean.values())
    expect(page.locator(".lj-pair img")).to_have_count(7)
    expect(page.get_by_test_id("stVegaLiteChart").locator("svg, canvas").first).to_be_visible()

    page.get_by_role("slider", name="Noise").press("End")
    noisy = scoreboard(app.settle())
    assert noisy["lbp"].startswith("✗")
    assert scoreboard(app.open(noise=0)) == noisy


def test_a_dragged_region_is_described_from_exactly_those_pixels(app):
    page = app.open(sample="bark_1")
    app.drag((0.25, 0.125), (0.75, 0.5))
    top, left, height, width = region(page)
    assert [top, left, height, width] == pytest.approx([48, 48, 144, 96], abs=2)

    rows = list(csv.DictReader(io.StringIO(app.download("Download the features").decode())))
    shown = {row["feature"]: float(row["value"]) for row in rows if row["descriptor"] == "ljp"}
    assert list(shown) == ljweb.feature_names("ljp")
    expected = ljweb.describe(halves("bark_1")[1].window(top, left, height, width), "ljp")
    np.testing.assert_allclose(list(shown.values()), expected, atol=3e-4)


def test_an_upload_gets_the_models_own_verdict_and_outlives_a_bad_file(app):
    photo = io.BytesIO()
    Image.fromarray(sample("wood_1").pixels).resize((700, 500)).save(photo, "PNG")
    app.open(rotation=0)
    page = app.upload("table.png", photo.getvalue())
    shown = scoreboard(page)
    verdicts = ljweb.load_model().verdicts(ljweb.read_image(photo.getvalue()))
    assert all(shown[head].startswith(verdicts[head].label) for head in HEADS)
    expect(page.locator(".lj-guesses").first.locator(".lj-bar")).to_have_count(3)

    app.drag((0.1, 0.1), (0.5, 0.6))
    part = scoreboard(page)
    assert part != shown and "region" not in page.url

    app.upload("cut.jpg", (SAMPLES / "wood_1.jpg").read_bytes()[:900])
    expect(page.get_by_test_id("stAlertContentWarning")).to_contain_text("cut.jpg")
    assert scoreboard(page) == part


def test_drawing_changes_the_verdicts_and_blank_paper_is_unfamiliar(app):
    page = app.open(source="draw")
    wall = scoreboard(page)
    app.drag((0.1, 0.1), (0.9, 0.8), (0.1, 0.7))
    assert scoreboard(page) != wall
    page.get_by_role("button", name="Clear").click()
    assert all("unfamiliar" in verdict for verdict in scoreboard(app.settle()).values())


def test_every_chart_draws_when_asked_for(app):
    page = app.open(show="fourier,gabor,lbp,lbpv,ljp,noise", rotation=30, zoom=0.5, exposure=1)
    expect(page.get_by_test_id("stVegaLiteChart").locator("svg.marks, canvas")).to_have_count(8 + 1 + 6)
    expect(page.get_by_alt_text("Pattern map")).to_have_count(5)


def test_on_a_phone_pairs_stay_side_by_side_and_sliders_set_the_region(phone):
    page = phone.open()
    for pair in (page.locator(".lj-pair > div"), page.get_by_test_id("stVegaLiteChart")):
        expect(pair).to_have_count(2)
        original, jet = (side.bounding_box() for side in pair.all())
        assert original["y"] == pytest.approx(jet["y"], abs=1)
        assert original["x"] + original["width"] <= jet["x"] < jet["x"] + jet["width"] <= 390

    page.get_by_role("button", name="128 × 128 px").tap()
    page.get_by_role("slider").last.press("End")
    assert region(phone.settle()) == [128, 32, 256, 128]
