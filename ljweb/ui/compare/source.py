"""Where the picture comes from: a sample, an upload, the camera or a drawing."""

from typing import NamedTuple

import streamlit as st

from ljweb.descriptors import MIN_SIDE
from ljweb.images.picture import Picture
from ljweb.images.samples import halves
from ljweb.ui import uploads
from ljweb.ui.compare import drawing
from ljweb.ui.compare.settings import SAMPLE, SOURCE, SOURCES
from ljweb.ui.samples import sample_picker


class Source(NamedTuple):
    id: str  # changes with the picture
    picture: Picture
    truth: str | None = None  # a sample's name


async def chosen_source() -> Source:
    choices, own = st.columns([2, 1], gap="large")
    with own:
        upload = await uploads.picture_uploader("compare-upload", min_side=MIN_SIDE)
    if upload and upload.id != st.session_state.get("compare's last upload"):
        st.session_state["compare's last upload"] = upload.id
        SOURCE.set("upload")

    with choices:
        st.segmented_control(
            "Picture", SOURCES, format_func=SOURCES.__getitem__, label_visibility="collapsed", **SOURCE.bind()
        )
        if SOURCE.value == "draw":
            return Source(*drawing.drawn_picture())
        if SOURCE.value == "camera":
            photo = st.camera_input("Fill the frame with one surface", width=360)
            upload = await uploads.last_good_picture("compare-camera", photo, MIN_SIDE)
        if upload and SOURCE.value != "sample":
            st.text(upload.name if SOURCE.value == "upload" else "Your photo", width="stretch")
            return Source(upload.id, upload.picture)
        if SOURCE.value == "sample":
            sample_picker(SAMPLE)
        else:
            st.caption("Until your picture arrives, a sample stands in.")
    return Source(SAMPLE.value, halves(SAMPLE.value)[1], SAMPLE.value)
