import ast
from contextlib import closing
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.browser.harness import DESKTOP, PHONE, App, streamlit_server


@pytest.fixture(scope="module")
def url():
    with streamlit_server(Path(__file__).with_name("canvas_page.py")) as (address, _):
        yield address


def marks(app):
    return ast.literal_eval(app.page.get_by_text("marks:").inner_text().removeprefix("marks: "))


def red_at(app, x, y):
    shot = Image.open(BytesIO(app.page.locator("canvas.upper-canvas").nth(2).screenshot())).convert("RGB")
    return shot.getpixel((x * shot.width, y * shot.height)) == (255, 0, 0)


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_gestures_land_on_source_pixels_at_any_width(browser, url, screen):
    app = App(browser, url, static=False, **screen)
    with closing(app.context):
        page = app.open()
        boxes = [page.locator("canvas.upper-canvas").nth(nth).bounding_box() for nth in range(3)]
        assert all(box["x"] + box["width"] <= screen["viewport"]["width"] for box in boxes)
        screen_pixel = 3000 / boxes[0]["width"]

        app.drag((0.1, 0.1), (0.3, 0.3))
        app.drag((0.9, 0.75), (0.5, 0.25))
        app.drag((0.2, 0.6), nth=1)
        app.drag((0.1, 0.2), (0.9, 0.2), nth=2)
        app.drag((0.5, 0.5), (0.5, 0.9), nth=2)
        box, point, strokes = marks(app)
        np.testing.assert_allclose(box, (500, 1500, 1000, 1200), atol=screen_pixel)
        np.testing.assert_allclose(point, (1200, 600), atol=screen_pixel)
        ends = [(points[0], points[-1]) for points, _, _ in strokes]
        np.testing.assert_allclose(
            ends, [[(300, 400), (2700, 400)], [(1500, 1000), (1500, 1800)]], atol=screen_pixel
        )
        assert strokes[0][1:] == (50, "#ff0000")

        for control in ["Undo", "Hide", "Hide"]:
            page.get_by_text(control, exact=True).click()
            app.settle()
        assert marks(app) == [box, point, strokes[:1]]
        assert red_at(app, 0.5, 0.2) and not red_at(app, 0.5, 0.7)
        app.drag((0.1, 0.9), nth=2)
        assert len(marks(app)[2]) == 2
