"""The ways in: a path, paths named one by one, a page's uploads, or arrays."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from ljweb.datasets import files as stored
from ljweb.datasets.dataset import Dataset, Entry, Skipped
from ljweb.datasets.files import File, Listing
from ljweb.datasets.folders import SIDES
from ljweb.datasets.layouts import loose_pictures, read_layout
from ljweb.datasets.manifest import DiskFiles, read_manifest
from ljweb.datasets.masks import is_mask, masks_on_disk
from ljweb.datasets.patterns import NamePattern, suggest_label_patterns
from ljweb.errors import InputError, naming
from ljweb.images.picture import MAX_PIXELS, as_picture

PathLike = str | os.PathLike[str]


def open_dataset(
    source: PathLike,
    *,
    label_pattern: str | None = None,
    group_pattern: str | None = None,
    labelled: bool = True,
) -> Dataset:
    """Open a folder, a zip, a CSV manifest or an Outex suite. No picture is decoded until it is needed.

    The patterns are regular expressions, searched in each file's name; the first bracket is the value.
    With `labelled=False`, pictures without a label are kept.
    """
    with _named_path(source) as path:
        found = _open_path(path, labelled and not label_pattern)
        return _finished(found, label_pattern, group_pattern, labelled)


def dataset_from_files(
    files: Mapping[str, bytes],
    *,
    label_pattern: str | None = None,
    group_pattern: str | None = None,
    labelled: bool = True,
    max_pixels: int = MAX_PIXELS,
) -> Dataset:
    """As `open_dataset`, from relative names and their contents, zips among them. It never reads the disk."""
    named: list[tuple[str, File]] = []
    for name, content in stored.listing(files.items()).items():
        if name.lower().endswith(".zip") and isinstance(content, bytes):
            with naming(name):
                named += _placed(stored.list_zip(content), PurePosixPath(name)).items()
        else:
            named.append((name, content))
    found = read_layout(stored.unwrapped(stored.listing(named)), labelled and not label_pattern)
    found = replace(found, entries=[replace(entry, max_pixels=max_pixels) for entry in found.entries])
    return _finished(found, label_pattern, group_pattern, labelled)


def open_pictures(paths: Iterable[PathLike]) -> Dataset:
    """Pictures without labels, in the order given, from files, folders and zips. Masks are honoured."""
    entries: list[Entry] = []
    skipped: list[Skipped] = []
    single: dict[str, str] = {}
    for name in dict.fromkeys(os.fspath(path) for path in paths):
        with _named_path(name) as path:
            if path.is_dir() or path.suffix.lower() == ".zip":
                inside = loose_pictures(_list(path))
                entries += [replace(e, file=f"{name.rstrip('/')}/{e.file}") for e in inside.entries]
                skipped += [Skipped(f"{name.rstrip('/')}/{file}", why) for file, why in inside.skipped]
            elif not path.exists():
                raise InputError("no such file")
            elif is_mask(f"{path.parent.name}/{path.name}"):
                skipped.append(Skipped(name, "a mask, not a picture"))
            else:
                single[name] = str(path)
                entries.append(Entry(name, str(path)))
    masks = masks_on_disk(single)
    used = set(masks.values())
    skipped = [item for item in skipped if os.path.abspath(item.file) not in used]  # noqa: PTH100
    return _not_empty(_with_masks(Dataset(entries, skipped), masks))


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
    return None if value is None else str(value)


@contextmanager
def _named_path(given: PathLike) -> Iterator[Path]:
    """The absolute path, which workers need. Errors inside name it as it was given."""
    with naming(os.fspath(given)):
        try:
            yield Path(os.path.abspath(given))  # noqa: PTH100 (resolving a link would change its name)
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror})") from error


def _open_path(path: Path, needs_labels: bool) -> Dataset:
    is_problem = path.parent.is_file() or (
        (path / "train.txt").is_file() and (path.parent / "images").is_dir()
    )
    if path.name.isdigit() and is_problem:
        return read_layout(_list(path.parent), needs_labels, problem=path.name)
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError("a spreadsheet; save it as CSV")
    if path.is_dir() or path.suffix.lower() == ".zip" or stored.is_zip(str(path)):
        return read_layout(_list(path), needs_labels)
    if stored.is_picture(str(path)):
        found = Dataset([Entry(path.name, str(path))])
    elif path.suffix.lower() in (".csv", ".tsv", ".txt"):
        found = read_manifest(str(path), DiskFiles(path.parent), needs_labels)
    else:
        raise InputError("not a folder, a zip or a CSV file")
    return _with_masks(found, masks_on_disk({e.file: str(e.source) for e in found.entries if not e.mask}))


def _list(path: Path) -> Listing:
    return stored.list_folder(path) if path.is_dir() else stored.list_zip(str(path))


def _placed(members: Listing, archive: PurePosixPath) -> Listing:
    """An uploaded zip's members, beside the other uploads. A flat `bark.zip` is the folder `bark/`."""
    is_flat = not any("/" in name and not is_mask(name) for name in members)
    is_folder = archive.stem.lower() in SIDES or (is_flat and not archive.parent.name)
    folder = archive.with_suffix("") if is_folder else archive.parent
    return {f"{folder}/{name}": file for name, file in members.items()}


def _with_masks(dataset: Dataset, masks: Listing) -> Dataset:
    entries = [replace(e, mask=masks[e.file]) if e.file in masks else e for e in dataset.entries]
    return replace(dataset, entries=entries)


def _finished(
    found: Dataset, label_pattern: str | None, group_pattern: str | None, labelled: bool
) -> Dataset:
    entries, skipped = _not_empty(found).entries, found.skipped
    problem, reason = None, "has no label: it is in no class folder, or its row gives none"
    if label_pattern:
        labels = NamePattern(label_pattern, "label")
        entries = [replace(entry, label=labels.value(entry.file)) for entry in entries]
        problem = f"{labels.title} matches no file name, such as {entries[0].file}"
        reason = f"its name does not match {labels.title}"
    if (labelled or label_pattern) and all(entry.label is None for entry in entries):
        raise InputError(problem or _no_classes(entries))
    if labelled:
        skipped = skipped + [Skipped(entry.file, reason) for entry in entries if entry.label is None]
        entries = [entry for entry in entries if entry.label is not None]
    if group_pattern:
        groups = NamePattern(group_pattern, "group")
        entries = [replace(entry, group=groups.value(entry.file)) for entry in entries]
        # Taking such a picture as its own specimen could put it across a split from its relatives.
        if missed := [entry.file for entry in entries if entry.group is None]:
            raise InputError(f"{groups.title} does not match {len(missed)} of the names, such as {missed[0]}")
    if len({entry.split for entry in entries}) == 1 and entries[0].split:
        entries = [replace(entry, split=None) for entry in entries]
    return replace(found, entries=entries, skipped=sorted(skipped))


def _no_classes(entries: list[Entry]) -> str:
    patterns = suggest_label_patterns([entry.file for entry in entries])
    example = f", such as '{patterns[0].pattern}' ({len(patterns[0].counts)} classes)" if patterns else ""
    return (
        "the pictures have no labels, or only one class; "
        f"put each class in its own folder, or give a label pattern{example}"
    )


def _not_empty(dataset: Dataset) -> Dataset:
    if not dataset.entries:
        first = dataset.skipped[0] if dataset.skipped else None
        raise InputError("no pictures were found" + (f" ({first.file}: {first.reason})" if first else ""))
    return dataset
