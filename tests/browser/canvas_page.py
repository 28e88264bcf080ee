"""A page of the three canvases, on a source far larger than they are, that prints what they report."""

import numpy as np
import streamlit as st

from ljweb.ui.canvas import box_canvas, point_canvas, stroke_canvas

SHAPE = (2000, 3000)
shown = np.tile(np.arange(0, 240, 8, dtype=np.uint8), (20, 1))
marks = st.session_state.setdefault("marks", {"box": None, "point": None, "strokes": []})

st.title("Canvases")
st.button("Undo", on_click=marks["strokes"].pop)
if not st.toggle("Hide"):
    box_canvas("box", shown, SHAPE, marks["box"], lambda box: marks.update(box=box))
    point_canvas("point", shown, SHAPE, marks["point"], lambda point: marks.update(point=point))
    stroke_canvas("strokes", shown, SHAPE, marks["strokes"], "#ff0000", 12)
st.text(f"marks: {[tuple(marks['box'] or ()), marks['point'], [tuple(each) for each in marks['strokes']]]}")
