"""The charts that a visitor asks for: a pair of descriptors, LJP, or accuracy under noise."""

import streamlit as st

from ljweb.descriptors import DESCRIPTORS, feature_names
from ljweb.figures.comparison import FAMILIES, guesses, plane_grid
from ljweb.figures.descriptors import descriptor_chart, noise_chart, pattern_images
from ljweb.outputs import csv_bytes
from ljweb.ui import widgets
from ljweb.ui.compare.settings import CHARTS, SHOW
from ljweb.ui.compare.verdicts import Comparison

_EXPLANATIONS = {
    "fourier": "The power of the waves in each direction. Each strip runs from coarse down to fine.",
    "gabor": "The energy under 20 wave-shaped filters. Each strip runs from coarse down to fine.",
    "lbp": "A pixel's code says which of its eight neighbours are brighter. Bars count the codes, on a "
    "square-root scale.",
    "lbpv": "Like LBP, but a code ignores direction, and a pixel counts for more where contrast is high.",
    "ljp": "Local Jet Patterns: the codes of five jet planes after evening out contrast, and their counts.",
    "noise": "How often each descriptor is right on pictures that it never saw, as noise grows to the right. "
    "Dashed orange is the original, and solid blue is the jet.",
}


def details(comparison: Comparison) -> None:
    st.pills(
        "Charts",
        CHARTS,
        selection_mode="multi",
        format_func=_title,
        label_visibility="collapsed",
        **SHOW.bind(),
    )
    for name in filter(SHOW.value.__contains__, CHARTS):
        with st.container(border=True):
            st.markdown(f"**{_title(name)}.** {_EXPLANATIONS[name]}")
            if name == "noise":
                _noise_curves(comparison)
            elif name == "ljp":
                st.html(plane_grid(pattern_images(comparison.picture), "Pattern map of"))
                _descriptor(comparison, "ljp")
            else:
                _pair(comparison, name)


def features_csv(comparison: Comparison) -> bytes:
    rows = (
        (name, feature, value)
        for name, vector in comparison.features.items()
        for feature, value in zip(feature_names(name), vector, strict=True)
    )
    return csv_bytes(["descriptor", "feature", "value"], rows)


def _title(name: str) -> str:
    return "Accuracy under noise" if name == "noise" else DESCRIPTORS[name].title


def _pair(comparison: Comparison, family: str) -> None:
    original, jet = st.container(key=f"pair-{family}").columns(2)
    with original:
        st.html("<h4 class='lj-original'>Original</h4>")
        _descriptor(comparison, family)
    with jet:
        st.html("<h4 class='lj-jet'>Jet</h4>")
        _descriptor(comparison, f"jet-{family}")


def _descriptor(comparison: Comparison, head: str) -> None:
    widgets.chart(descriptor_chart(head, comparison.features[head]), height=300)
    st.html(guesses(comparison.model, head, comparison.verdicts[head], comparison.truth))


def _noise_curves(comparison: Comparison) -> None:
    columns = st.container(key="noise-curves").columns(len(FAMILIES))
    for column, (family, heads) in zip(columns, FAMILIES.items(), strict=True):
        with column:
            widgets.chart(
                noise_chart(comparison.model.facts["held_out"], heads) | {"title": _title(family)}, height=220
            )
    st.caption(comparison.model.facts["method"])
