"""Drawing the parts that `ljweb.figures` makes."""

from collections.abc import Sequence

import streamlit as st

from ljweb.datasets import Skipped
from ljweb.datasets.preview import counted
from ljweb.figures import markup
from ljweb.figures.markup import Part
from ljweb.ui import widgets


def add_style() -> None:
    """Once a page, before any part."""
    st.html(f"<style>{markup.STYLE}</style>")


def show(*parts: Part) -> None:
    for part in filter(None, parts):
        if isinstance(part, str):
            st.html(part)
        else:
            widgets.chart(part, width="stretch")


def side_by_side(*sides: Sequence[Part]) -> None:
    for column, side in zip(st.columns(len(sides), gap="medium"), sides, strict=True):
        with column:
            show(*side)


def show_left_out(skipped: Sequence[Skipped], notes: Sequence[str] = ()) -> None:
    if skipped:
        with st.expander(
            f"{counted(len(skipped), 'file')} skipped", len(skipped) <= 3, icon=":material/block:"
        ):
            show(markup.table(["File", "Reason"], skipped))
    if len(notes) > 3:
        with st.expander(counted(len(notes), "note"), icon=":material/info:"):
            show(markup.table(["Note"], [[note] for note in notes]))
    else:
        show(markup.paragraphs(notes, "note"))


def one_page_of(count: int, size: int, key: str) -> slice:
    """The items in view, with a chooser where there are more than `size`."""
    start = 0
    if count > size:
        start = st.selectbox(
            "Showing",
            range(0, count, size),
            format_func=lambda first: f"{first + 1:,} to {min(first + size, count):,} of {count:,}",
            key=f"{key}_{count}",
            width=220,
        )
    return slice(start, start + size)
