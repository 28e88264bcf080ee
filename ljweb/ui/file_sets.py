"""Taking many files from a visitor."""

from collections.abc import Callable, Iterable
from pathlib import PurePosixPath
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ljweb.datasets import Dataset, dataset_from_files
from ljweb.datasets.files import list_zip, shared_folder
from ljweb.datasets.preview import counted
from ljweb.errors import InputError, naming
from ljweb.ui import platform, widgets

Files = dict[str, bytes]

MAX_PIXELS = platform.PICTURE_MEGAPIXELS * 10**6
_PACKAGES = {"tifffile": {".tif", ".tiff"}, "charset-normalizer": {".csv", ".tsv", ".txt"}}


async def uploader(key: str, label: str, take: Callable[[Files], None], *, folder: bool = False) -> None:
    """A drop zone that hands its files to `take` and empties itself.

    What cannot be opened gets a sentence, and leaves the page as it was.
    """
    state = st.session_state.setdefault(f"uploader {key}", {"round": 0})
    widget = f"{key}_{state['round']}"

    def receive() -> None:
        # A second request may name the files again, once they have been taken and released.
        if uploads := [each for each in st.session_state[widget] or () if isinstance(each, UploadedFile)]:
            state.update(round=state["round"] + 1, files=_released(uploads))

    with st.container(key=f"set-{key}"):
        st.file_uploader(
            label,
            accept_multiple_files="directory" if folder else True,
            key=widget,
            on_change=receive,
            max_upload_size=platform.SET_MEGABYTES,
        )
    if files := state.get("files"):
        try:
            check_size(files.values())
            await require_readers(_names_within(files))
            take(files)
        except InputError as error:
            st.warning(widgets.plain(error))
        del state["files"]


async def require_readers(names: Iterable[str]) -> None:
    endings = {PurePosixPath(name).suffix.lower() for name in names}
    await platform.require(*(package for package, read in _PACKAGES.items() if endings & read))


def limits(command: str) -> str:
    return (
        f"{platform.where_uploads_go()} Up to {platform.SET_MEGABYTES:,} MB in all and "
        f"{platform.PICTURE_MEGAPIXELS} megapixels a picture; for more, run `{command}`."
    )


def check_size(contents: Iterable[bytes]) -> None:
    if (megabytes := sum(map(len, contents)) / 2**20) > platform.SET_MEGABYTES:
        raise InputError(
            f"The files hold {megabytes:,.0f} MB, over this page's limit of {platform.SET_MEGABYTES:,} MB. "
            "The command ljweb app DATA reads any amount from disk."
        )


def merged(named: Iterable[tuple[str, bytes]]) -> Files:
    """Different files of one name, as phones give them, are numbered."""
    files: Files = {}
    for name, content in named:
        if files.get(name, content) != content:
            path = PurePosixPath(name)
            name = str(path.with_stem(f"{path.stem} ({len(files)})"))
        files[name] = content
    return files


def title_of(files: Files) -> str:
    if len(files) == 1:
        return next(iter(files))
    return shared_folder(files).rstrip("/") or counted(len(files), "file")


def opened(files: Files, **options: Any) -> Dataset:
    return dataset_from_files(files, max_pixels=MAX_PIXELS, **options)


def _names_within(files: Files) -> list[str]:
    names = list(files)
    for name, content in files.items():
        if name.lower().endswith(".zip"):
            with naming(name):
                names += list_zip(content)
    return names


def _released(uploads: list[UploadedFile]) -> Files:
    """Streamlit would hold each upload until the session ends, so it is told to let go."""
    context: Any = get_script_run_ctx()
    for upload in uploads:
        context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)
    return merged((upload.name, upload.getvalue()) for upload in uploads)
