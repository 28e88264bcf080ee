"""A texture drawn by hand."""

import numpy as np
import streamlit as st
from PIL import ImageColor

from ljweb.images.picture import Picture, as_picture
from ljweb.segmentation.scribbles import Line, drawn
from ljweb.ui.canvas import Stroke, stroke_canvas

_SIDE = 384
_PAPER = np.full((_SIDE, _SIDE, 3), (226, 214, 194), np.uint8)
_INK = "#3b3128"


def drawn_picture() -> tuple[str, Picture]:
    """Draw the canvas, and return the picture on it with a name that changes with every stroke."""
    strokes = st.session_state.setdefault("compare's strokes", _brick_wall())
    canvas, tools = st.columns(2)
    with tools:
        colour = st.color_picker("Ink", _INK)
        width = st.slider("Pen width", 1, 20, 4)
        with st.container(horizontal=True):
            st.button("Undo", icon=":material/undo:", on_click=lambda: strokes and strokes.pop())
            st.button("Clear", icon=":material/delete:", on_click=strokes.clear)
    with canvas:
        stroke_canvas("compare-drawing", _PAPER, (_SIDE, _SIDE), strokes, colour, width, longest=320)
    pixels = _PAPER.copy()
    for stroke in strokes:
        pixels[drawn([Line(stroke.points, stroke.width, 1)], (_SIDE, _SIDE)) > 0] = ImageColor.getrgb(
            stroke.colour
        )
    return f"drawing {hash(tuple(strokes))}", as_picture(pixels)


def _brick_wall() -> list[Stroke]:
    """Something to start from."""
    courses = range(0, _SIDE, 48)
    beds = [((0, y), (_SIDE, y)) for y in courses]
    joints = [((x, y), (x, y + 48)) for y in courses for x in range(24 + y % 96, _SIDE, 96)]
    return [Stroke(points, 5, _INK) for points in beds + joints]
