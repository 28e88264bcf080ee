"""Which pictures are classified: the visitor's, the site's own, or samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import streamlit as st

from ljweb.datasets import Dataset, Entry, open_dataset
from ljweb.figures.thumbnails import Thumbnails
from ljweb.images.samples import halves, sample
from ljweb.ui import file_sets, platform
from ljweb.ui.classify.models import MODEL
from ljweb.ui.file_sets import Files
from ljweb.ui.memory import Memory

_SAMPLES = ["bark_1", "brick_1", "fabric_2", "gravel_2", "leather_1", "paving_1", "wood_1"]


@dataclass(eq=False)
class Batch:
    title: str
    opener: Callable[[], Dataset]
    packages: Sequence[str] = ()
    thumbnails: Thumbnails = field(default_factory=Thumbnails)
    results: Memory = field(default_factory=lambda: Memory(8))

    @cached_property
    def dataset(self) -> Dataset:
        return self.opener()


def choose_batch() -> Batch:
    batches: dict[str, Batch] = st.session_state.setdefault("classify batches", {})

    def take(files: Files) -> None:
        opener = partial(file_sets.opened, files, labelled=False)
        batches["own"] = Batch(file_sets.title_of(files), opener, file_sets.packages_for(files))

    left, right = st.columns(2)
    with left:
        file_sets.uploader("classify_files", "Your pictures, or a zip of them", take)
    with right:
        file_sets.uploader("classify_folder", "Or a folder", take, folder=True)
    st.caption(file_sets.limits("ljweb classify"))
    if "own" in batches:
        return batches["own"]
    example = _example()
    return batches.setdefault(example.title, example)


def _example() -> Batch:
    if (folder := platform.published_samples()) and (
        MODEL.value == "published" or not platform.published_model()
    ):
        packages = file_sets.packages_for({path.name: b"" for path in folder.rglob("*")})
        return Batch("This site's samples", partial(open_dataset, folder, labelled=False), packages)
    if MODEL.value == "gallery":
        return Batch("Halves that it never saw", lambda: Dataset([Entry(n, halves(n)[1]) for n in _SAMPLES]))
    return Batch("Samples", lambda: Dataset([Entry(name, sample(name)) for name in _SAMPLES]))
