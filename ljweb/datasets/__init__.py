"""Folders, zips, manifests and Outex suites -> labelled, grouped, lazily read pictures."""

from ljweb.datasets.dataset import Dataset, Entry, Loaded, Skipped
from ljweb.datasets.opening import dataset_from_arrays, dataset_from_files, open_dataset, open_pictures

__all__ = [
    "Dataset",
    "Entry",
    "Loaded",
    "Skipped",
    "dataset_from_arrays",
    "dataset_from_files",
    "open_dataset",
    "open_pictures",
]
