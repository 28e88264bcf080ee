"""Folders, zips, manifests and Outex suites -> labelled, grouped, lazily read pictures."""

from ljweb.datasets.arrays import dataset_from_arrays
from ljweb.datasets.dataset import Dataset, Entry, Loaded, Skipped
from ljweb.datasets.opening import open_dataset, open_pictures
from ljweb.datasets.uploads import dataset_from_files, pictures_from_files

__all__ = [
    "Dataset",
    "Entry",
    "Loaded",
    "Skipped",
    "dataset_from_arrays",
    "dataset_from_files",
    "open_dataset",
    "open_pictures",
    "pictures_from_files",
]
