"""A page's uploads -> a data set."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from ljweb.datasets import files as stored
from ljweb.datasets.dataset import Dataset
from ljweb.datasets.files import File, Listing
from ljweb.datasets.folders import SIDES
from ljweb.datasets.labelling import not_empty, with_labels
from ljweb.datasets.layouts import loose_pictures, read_layout
from ljweb.datasets.masks import is_mask
from ljweb.errors import naming
from ljweb.images.picture import MAX_PIXELS


def dataset_from_files(
    files: Mapping[str, bytes],
    *,
    label_pattern: str | None = None,
    group_pattern: str | None = None,
    labelled: bool = True,
    max_pixels: int = MAX_PIXELS,
) -> Dataset:
    """As `open_dataset`, from relative names and their contents, zips among them. It never reads the disk."""
    found = read_layout(_listing(files), labelled and not label_pattern)
    return with_labels(_limited(found, max_pixels), label_pattern, group_pattern, labelled)


def pictures_from_files(files: Mapping[str, bytes], *, max_pixels: int = MAX_PIXELS) -> Dataset:
    """As `open_pictures`: every picture with its mask, whatever folders and tables come with them."""
    return not_empty(_limited(loose_pictures(_listing(files)), max_pixels))


def _limited(dataset: Dataset, max_pixels: int) -> Dataset:
    return replace(dataset, entries=[replace(entry, max_pixels=max_pixels) for entry in dataset.entries])


def _listing(files: Mapping[str, bytes]) -> Listing:
    named: list[tuple[str, File]] = []
    for name, content in stored.listing(files.items()).items():
        if name.lower().endswith(".zip") and isinstance(content, bytes):
            with naming(name):
                named += _placed(stored.list_zip(content), PurePosixPath(name)).items()
        else:
            named.append((name, content))
    return stored.unwrapped(stored.listing(named))


def _placed(members: Listing, archive: PurePosixPath) -> Listing:
    """An uploaded zip's members, beside the other uploads. A flat `bark.zip` is the folder `bark/`."""
    is_flat = not any("/" in name and not is_mask(name) for name in members)
    is_folder = archive.stem.lower() in SIDES or (is_flat and not archive.parent.name)
    folder = archive.with_suffix("") if is_folder else archive.parent
    return {f"{folder}/{name}": file for name, file in members.items()}
