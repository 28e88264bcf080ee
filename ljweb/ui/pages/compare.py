"""Compare: one texture, described as it is and in jet space, with a verdict from each descriptor."""

import asyncio

import streamlit as st

from ljweb.errors import InputError
from ljweb.figures.comparison import guesses, original_and_jet, scoreboard
from ljweb.images.display import is_deep
from ljweb.images.samples import sample_credit, sample_title
from ljweb.ui import widgets
from ljweb.ui.compare.details import details, features_csv
from ljweb.ui.compare.region import chosen_region
from ljweb.ui.compare.settings import link
from ljweb.ui.compare.source import chosen_source
from ljweb.ui.compare.verdicts import chosen_distortion, compared

link.open()
widgets.heading(
    "Does the local jet help to recognise a texture?",
    "The local jet splits a picture into its slopes and bends. Pick a texture, spoil it with noise or a "
    "turn, and see which verdicts survive.",
)
source = asyncio.run(chosen_source())

picking, scoring, spoiling = st.container(border=True).columns([1.1, 2.5, 1.3], gap="medium")
with picking:
    st.markdown("**Drag a region**")
    box = chosen_region(source)
with spoiling:
    distortion = chosen_distortion()
try:
    comparison = compared(source, box, distortion)
except InputError as error:
    scoring.warning(f"This region cannot be compared: {widgets.plain(error)}.")
    st.stop()

model = comparison.model
with scoring:
    if source.truth:
        st.markdown(
            f"**Which of the {len(model.classes)} samples is this?** It is {sample_title(source.truth)}."
        )
    else:
        best = model.descriptors[0]
        st.markdown("**What kind of surface is this?** The three best guesses, then each descriptor's first.")
        st.html(guesses(model, best, comparison.verdicts[best], None))
    st.html(scoreboard(comparison.verdicts, source.truth))

st.html(original_and_jet(comparison.picture, stretch=is_deep(source.picture)))
resized = f" The region is first resized to {model.preparation.size} pixels on its shorter side."
st.caption("In the jet, blue is below zero and red is above." + (resized if model.preparation.size else ""))

st.subheader("What each descriptor sees", anchor=False)
details(comparison)
name = f"{source.truth or 'picture'}-features.csv"
widgets.download("Download the features", lambda: features_csv(comparison), name, mime="text/csv")
credit = f"This sample: {sample_credit(source.truth)}." if source.truth else model.facts["credit"]
st.caption(f"**About the classifier.** {model.facts['method']} {widgets.plain(credit)}")
