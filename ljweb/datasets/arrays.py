"""Pictures in memory -> a data set."""

from collections.abc import Iterable, Sequence
from typing import Any

from ljweb.datasets.dataset import Dataset, Entry
from ljweb.errors import InputError, naming
from ljweb.images.picture import as_picture


def dataset_from_arrays(
    images: Iterable[Any],
    labels: Iterable[object] | None = None,
    groups: Iterable[object] | None = None,
    masks: Iterable[Any] | None = None,
) -> Dataset:
    """Pictures in memory, each checked now. Labels and groups become text."""
    pictures = list(images)
    if not pictures:
        raise InputError("there are no pictures")
    given = {"labels": labels, "groups": groups, "masks": masks}
    columns = [_one_each(values, len(pictures), what) for what, values in given.items()]
    entries = []
    for index, (image, label, group, mask) in enumerate(zip(pictures, *columns, strict=True)):
        with naming(name := f"picture {index}"):
            entries.append(Entry(name, as_picture(image, mask), _text(label), _text(group)))
    return Dataset(entries)


def _one_each(values: Iterable[Any] | None, count: int, what: str) -> Sequence[Any]:
    listed = [None] * count if values is None else list(values)
    if len(listed) != count:
        raise InputError(f"there are {count} pictures but {len(listed)} {what}")
    return listed


def _text(value: object) -> str | None:
    """An empty cell of a table arrives as None, an empty text or NaN."""
    text = "" if value is None else str(value)
    return None if not text or (text in ("nan", "<NA>") and not isinstance(value, str)) else text
