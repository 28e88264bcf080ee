"""A gallery of thumbnails from which to pick a sample."""

from functools import cache

import streamlit as st

from ljweb.images.display import data_url
from ljweb.images.samples import SAMPLE_NAMES, sample_icon, sample_title
from ljweb.ui.links import Setting


def sample_picker(setting: Setting[str], label: str = "Sample") -> None:
    with st.container(key=f"samples-{setting.name}"):
        st.pills(label, SAMPLE_NAMES, format_func=_thumbnail, label_visibility="collapsed", **setting.bind())


@cache
def _thumbnail(name: str) -> str:
    return f'![{sample_title(name)}]({data_url(sample_icon(name, 48))} "{sample_title(name)}")'
