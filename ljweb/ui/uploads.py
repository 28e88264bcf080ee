"""Taking one picture from a visitor."""

from typing import NamedTuple

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ljweb.errors import InputError, naming
from ljweb.images.picture import Picture, as_picture
from ljweb.images.reading import SIGNATURE_BYTES, decode, format_of
from ljweb.ui import platform
from ljweb.ui.widgets import plain


class Upload(NamedTuple):
    id: str  # differs for each upload, so it can key what is computed from the picture
    name: str
    picture: Picture
    notes: tuple[str, ...]


async def picture_uploader(key: str, label: str = "Your own picture", min_side: int = 1) -> Upload | None:
    """Draw an uploader and return its last good picture, which outlives a bad file and a page switch."""
    file = st.file_uploader(
        label, key=key, max_upload_size=platform.PICTURE_MEGABYTES, on_change=_note_removal, args=[key]
    )
    st.caption(f"Up to {platform.PICTURE_MEGAPIXELS} megapixels. {platform.where_uploads_go()}")
    return await last_good_picture(key, file, min_side)


async def last_good_picture(key: str, file: UploadedFile | None, min_side: int = 1) -> Upload | None:
    """Read the file of an uploader or a camera once, and say what is wrong with it or worth knowing."""
    state = st.session_state.setdefault(f"upload {key}", {})
    if file is not None and file.file_id != state.get("tried"):
        if format_of(bytes(file.getbuffer()[:SIGNATURE_BYTES])) == "TIFF":
            await platform.require("tifffile")
        try:
            state.update(good=_read(file, min_side), fault=None)
        except InputError as error:
            state["fault"] = str(error)
        state["tried"] = file.file_id
    if file is not None and state["fault"]:
        st.warning(plain(state["fault"]))
    upload = None if state.get("removed") else state.get("good")
    for note in upload.notes if upload else ():
        st.caption(plain(note))
    return upload


def forget(key: str) -> None:
    """Drop the picture kept for `key`, as when the visitor picks a sample instead."""
    st.session_state.get(f"upload {key}", {}).pop("good", None)


def _note_removal(key: str) -> None:
    """A new file first removes the old one, and may then be bad. So a removed picture is only hidden."""
    state = st.session_state[f"upload {key}"]
    state["removed"] = st.session_state[key] is None and not state.get("fault")


def _read(file: UploadedFile, min_side: int) -> Upload:
    pixels, notes = decode(file, file.name, platform.PICTURE_MEGAPIXELS * 10**6)
    with naming(file.name):
        height, width = pixels.shape[:2]
        if min(height, width) < min_side:
            raise InputError(f"{width} × {height} pixels is too small; each side needs at least {min_side}")
        return Upload(file.file_id, file.name, as_picture(pixels), notes)
