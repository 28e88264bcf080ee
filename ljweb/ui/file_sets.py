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

_PACKAGES = {"tifffile": (".tif", ".tiff"), "charset-normalizer": (".csv", ".tsv", ".txt")}


def uploader(key: str, label: str, take: Callable[[Files], None], *, folder: bool = False) -> None:
    """A drop zone that hands its files to `take` and empties itself. An InputError from `take` is shown."""
    state = st.session_state.setdefault(f"uploader {key}", {"round": 0})
    widget = f"{key}_{state['round']}"

    def hand_over() -> None:
        if uploads := st.session_state[widget]:
            state["round"] += 1
            try:
                take(within_limit(_released(uploads)))
            except InputError as error:
                state["fault"] = str(error)

    with st.container(key=key):
        st.file_uploader(
            label,
            accept_multiple_files="directory" if folder else True,
            key=widget,
            on_change=hand_over,
            max_upload_size=platform.SET_MEGABYTES,
        )
    if fault := state.pop("fault", None):
        st.warning(widgets.plain(fault))


def limits(command: str) -> str:
    return (
        f"{platform.where_uploads_go()} Up to {platform.SET_MEGABYTES:,} MB in all and "
        f"{platform.PICTURE_MEGAPIXELS} megapixels a picture; for more, run `{command}`."
    )


def within_limit(files: Files) -> Files:
    if (megabytes := sum(map(len, files.values())) / 2**20) > platform.SET_MEGABYTES:
        raise InputError(
            f"The files hold {megabytes:,.0f} MB, over this page's limit of {platform.SET_MEGABYTES:,} MB. "
            "The command ljweb app DATA reads any amount from disk."
        )
    return files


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


def packages_for(files: Files) -> list[str]:
    """What `platform.require` must load before the files are opened."""
    names = [name.lower() for name in files]
    for name, content in files.items():
        if name.lower().endswith(".zip"):
            with naming(name):
                names += map(str.lower, list_zip(content))
    return [package for package, ends in _PACKAGES.items() if any(name.endswith(ends) for name in names)]


def opened(files: Files, **options: Any) -> Dataset:
    return dataset_from_files(files, max_pixels=platform.PICTURE_MEGAPIXELS * 10**6, **options)


def _released(uploads: list[UploadedFile]) -> Files:
    """Streamlit would hold each upload until the session ends, so it is told to let go."""
    context: Any = get_script_run_ctx()
    for upload in uploads:
        context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)
    return merged((upload.name, upload.getvalue()) for upload in uploads)
