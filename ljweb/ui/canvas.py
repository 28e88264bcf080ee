"""A picture to draw on, at any screen width. Everything in and out is in the source's own pixels.

`shown` is the uint8 copy to display, reduced or not, and `shape` the source's (height, width).
The canvas shrinks to its column. Gestures arrive in callbacks, so before the page runs again.
"""

import json
import math
from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
import streamlit as st
from PIL import Image

from ljweb.ui import platform

Shape = Sequence[int]
Drawn = dict[str, Any]

_FIT_THE_COLUMN = """
.dc-toolbar { display: none !important; }
.dc-container { max-width: 100%; height: auto !important; }
.dc-background-canvas { position: static !important; display: block; }
.dc-background-canvas { width: 100% !important; height: auto !important; }
.canvas-container { position: absolute !important; inset: 0; }
.canvas-container, .canvas-container canvas { width: 100% !important; height: 100% !important; }
"""
_MARK = "#ffd21f"


class Box(NamedTuple):
    top: int
    left: int
    height: int
    width: int


class Stroke(NamedTuple):
    points: tuple[tuple[float, float], ...]  # (x, y); pixel (0, 0) covers 0 ≤ x, y < 1
    width: float
    colour: str


def box_canvas(
    key: str,
    shown: np.ndarray,
    shape: Shape,
    box: Box | None,
    on_box: Callable[[Box], None],
    longest: int = 480,
) -> None:
    """Outline `box`, and pass each newly dragged one, cut to the picture, to `on_box`."""
    canvas = _Canvas(key, shape, longest)

    def take(rect: Drawn) -> None:
        left, top = canvas.to_source(rect["left"], rect["top"])
        right, bottom = canvas.to_source(rect["left"] + rect["width"], rect["top"] + rect["height"])
        top, bottom = (min(max(round(y), 0), shape[0]) for y in (top, bottom))
        left, right = (min(max(round(x), 0), shape[1]) for x in (left, right))
        on_box(Box(top, left, bottom - top, right - left))

    marks = []
    if box:
        top, left, height, width = box
        corners = [(left, top), (left + width, top), (left + width, top + height), (left, top + height)]
        marks = [canvas.line([*corners, corners[0]], *pen) for pen in [(5, "#000"), (3, _MARK)]]
    canvas.replace(marks, box)
    canvas.draw(shown, "rect", take, stroke_width=2, stroke_color=_MARK, fill_color="#ffd21f22")


def point_canvas(
    key: str,
    shown: np.ndarray,
    shape: Shape,
    point: Sequence[int] | None,
    on_point: Callable[[tuple[int, int]], None],
    longest: int = 480,
) -> None:
    """Ring the pixel `point`, and pass each newly clicked (row, column) to `on_point`."""
    canvas = _Canvas(key, shape, longest)

    def take(circle: Drawn) -> None:
        x, y = canvas.to_source(circle["left"] + circle["radius"] + circle["strokeWidth"] / 2, circle["top"])
        on_point((min(max(math.floor(y), 0), shape[0] - 1), min(max(math.floor(x), 0), shape[1] - 1)))

    marks = []
    if point:
        x, y = canvas.to_canvas(point[1] + 0.5, point[0] + 0.5)
        ring = {"type": "Circle", "left": x, "top": y, "radius": 8, "fill": None}
        ring |= {"originX": "center", "originY": "center", "excludeFromExport": True}
        marks = [
            ring | {"strokeWidth": width, "stroke": colour} for width, colour in [(5, "#000"), (3, _MARK)]
        ]
    canvas.replace(marks, point)
    canvas.draw(shown, "point", take, stroke_width=2, stroke_color=_MARK, fill_color=_MARK)


def stroke_canvas(
    key: str,
    shown: np.ndarray,
    shape: Shape,
    strokes: list[Stroke],
    colour: str,
    width: int,
    longest: int = 720,
) -> None:
    """Show `strokes`, a list kept in the session, and append new ones to it. Change the list to undo.

    The brush's `width` is in pixels of the canvas at its full size, `longest`.
    """
    canvas = _Canvas(key, shape, longest)

    def take(path: Drawn) -> None:
        # A path is M, then Q curves whose control points are where the pointer was, then L.
        points = tuple(canvas.to_source(*command[1:3]) for command in path["path"])
        stroke = Stroke(points, path["strokeWidth"] / canvas.scale, path["stroke"])
        strokes.append(stroke)
        canvas.state["showing"].append(stroke)

    # Reloading the canvas would lose a stroke under way, so do it only when the page changed the list.
    if canvas.state.get("showing") != strokes:
        lines = [canvas.line(each.points, each.width * canvas.scale, each.colour) for each in strokes]
        canvas.replace(lines, list(strokes))
    canvas.draw(shown, "freedraw", take, stroke_width=width, stroke_color=colour)


class _Canvas:
    """One streamlit-drawable-canvas: its geometry, what it was told to show and which gestures were taken."""

    def __init__(self, key: str, shape: Shape, longest: int) -> None:
        self.key, self.shape, self.scale = key, shape, longest / max(shape[:2])
        self.height, self.width = (max(round(side * self.scale), 1) for side in shape[:2])
        self.state = st.session_state.setdefault(f"canvas {key}", {})
        # A canvas that was off the page comes back empty.
        if key not in st.session_state or self.state.get("shape") != shape:
            self.state.update(shape=shape, showing=None, taken=set())

    def to_source(self, x: float, y: float) -> tuple[float, float]:
        return x * self.shape[1] / self.width, y * self.shape[0] / self.height

    def to_canvas(self, x: float, y: float) -> tuple[float, float]:
        return x * self.width / self.shape[1], y * self.height / self.shape[0]

    def line(self, points: Sequence[tuple[float, float]], width: float, colour: str) -> Drawn:
        steps = [["L", *self.to_canvas(*point)] for point in points]
        return {
            "type": "Path",
            "path": [["M", *steps[0][1:]], *steps],
            "fill": None,
            "stroke": colour,
            "strokeWidth": width,
            "strokeLineCap": "round",
            "strokeLineJoin": "round",
            "excludeFromExport": True,
        }

    def replace(self, marks: list[Drawn], showing: object) -> None:
        """Show `marks` alone. Only a changed drawing reloads the canvas, so it holds a gesture count."""
        self.state["drawing"] = {"objects": marks, "gestures": self.state.get("gestures", 0)}
        self.state["showing"] = showing

    def draw(self, shown: np.ndarray, mode: str, take: Callable[[Drawn], None], **pen: Any) -> None:
        def take_new() -> None:
            drawn = (st.session_state[self.key].get("drawing") or {}).get("raw", {}).get("objects", [])
            gestures = {json.dumps(each): each for each in drawn}
            for text, gesture in gestures.items():
                if text not in self.state["taken"]:
                    self.state["gestures"] = self.state.get("gestures", 0) + 1
                    take(gesture)
            self.state["taken"] = set(gestures)

        # Enlarged pixels stay square, so that one can be aimed at.
        resampling = (
            Image.Resampling.NEAREST if self.width >= 2 * shown.shape[1] else Image.Resampling.BILINEAR
        )
        background = BytesIO()
        picture = Image.fromarray(shown).resize((self.width, self.height), resampling).convert("RGB")
        picture.save(background, "JPEG", quality=92, subsampling=0)
        platform.load_canvas(_FIT_THE_COLUMN)(
            background_image=background.getvalue(),
            width=self.width,
            height=self.height,
            drawing_mode=mode,
            initial_drawing=self.state["drawing"],
            on_change=take_new,
            key=self.key,
            **pen,
        )
