import csv
import io
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import ljweb
from tests.datasets.making import encoded, zipped
from tests.segmentation.scenes import grains


def shares(page):
    return [float(text.strip("%")) for text in page.locator(".lj-shares data").all_inner_texts()]


def choose(app, text):
    app.page.get_by_test_id("stButtonGroup").get_by_text(text, exact=True).click()
    return app.settle()


def press(app, name):
    app.page.get_by_role("button", name=name).click()
    return app.settle()


def labels(content):
    image = Image.open(io.BytesIO(content))
    assert image.mode == "P"
    return np.asarray(image)


def test_the_solved_example_takes_a_stroke_that_outlives_a_view_and_can_be_undone(app):
    page = app.open("segment")
    solved = shares(page)
    assert solved == pytest.approx([25] * 4, abs=3)
    choose(app, "rock")
    app.drag((0.05, 0.08), (0.4, 0.05), (0.4, 0.4))
    corrected = shares(page)
    assert corrected[3] > solved[3]
    for text in ("Unsure", "bark", "Map"):
        assert shares(choose(app, text)) == corrected
    assert shares(press(app, "Undo")) == solved
    expect(press(app, "Clear").get_by_text("Draw with at least two classes")).to_be_visible()


def test_strokes_on_two_pictures_train_a_segmenter_that_maps_a_third(app):
    scenes = [grains((600, 1000), seed) for seed in range(3)]  # wider than the canvas
    page = app.open("segment")
    app.upload("set.zip", zipped({f"{n}.png": encoded(scene[0]) for n, scene in enumerate(scenes)}))
    app.drag((0.2, 0.1), (0.2, 0.9))
    page.get_by_role("combobox", name="Picture").click()
    page.get_by_role("option", name="2 of 3").click()
    app.settle()
    choose(app, "class 2")
    app.drag((0.8, 0.1), (0.8, 0.9))

    rows, columns = np.nonzero(labels(app.download("Scribbles")) == 2)
    assert (rows.mean(), columns.mean()) == pytest.approx((300, 800), abs=4)
    saved = app.download("Segmenter")
    press(app, "Map all 3 pictures")
    table = list(csv.DictReader(io.StringIO(app.download("Area table").decode("utf-8-sig"))))
    assert [float(row["class 1 share"]) for row in table] == pytest.approx([0.5] * 3, abs=0.02)
    with zipfile.ZipFile(io.BytesIO(app.download("All maps"))) as maps:
        third = labels(maps.read(table[2]["map"]))
    picture, _, truth = scenes[2]
    assert np.mean(third != truth) < 0.02
    assert np.mean(third != ljweb.load_segmenter(saved).segment(picture).labels) < 1e-3

    app.open("segment")
    app.upload("third.png", encoded(picture))
    app.upload("mine.ljsegmenter", saved)
    assert shares(page) == pytest.approx([100 * np.mean(third == value) for value in (1, 2)], abs=0.2)


def test_a_bad_file_leaves_the_example_and_names_stay_text(phone):
    page = phone.open("segment")
    solved = shares(page)
    phone.upload("notes.png", b"no picture")
    expect(page.get_by_test_id("stAlertContentWarning")).to_contain_text("notes.png")
    page.get_by_text("Name the classes").tap()
    name = page.get_by_role("textbox", name="Class 1")
    name.fill("<u>**moss**</u>")
    name.press("Enter")
    assert shares(phone.settle()) == solved
    expect(page.locator(".lj-shares")).to_contain_text("<u>**moss**</u>")
    expect(page.locator(".st-key-pens")).to_contain_text("<u>**moss**</u>")
