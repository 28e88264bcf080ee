"""One segmenter over many pictures: a map file and a table row for each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ljweb.datasets import Entry, Skipped
from ljweb.errors import InputError
from ljweb.jobs import Job, Progress
from ljweb.segmentation.maps import map_png
from ljweb.segmentation.result import Segmentation
from ljweb.segmentation.segmenter import Segmenter


@dataclass
class Batch:
    header: list[str]
    rows: list[list[object]] = field(default_factory=list)
    maps: dict[str, bytes] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def mapping(segmenter: Segmenter, entries: Sequence[Entry], ready: dict[int, Segmentation]) -> Job[Batch]:
    """`ready` holds the maps of the pictures with strokes, by their place. It is emptied, to save memory."""
    named = zip(segmenter.classes, segmenter.names, strict=True)
    shares = [f"{name} share" for value, name in named if value != segmenter.background]
    batch = Batch(["file", "map", *shares, *(f"{name} pixels" for name in segmenter.names)])

    def add(entry: Entry, name: str, result: Segmentation) -> None:
        batch.maps[name] = map_png(result)
        shares = (round(share, 6) for share in result.shares.values())
        batch.rows.append([entry.file, name, *shares, *result.areas.values()])

    for place, (entry, name) in enumerate(zip(entries, map_names(e.file for e in entries), strict=True)):
        yield Progress("Segmenting", place, len(entries))
        if place in ready:
            add(entry, name, ready.pop(place))
        elif isinstance(loaded := entry.read(), Skipped):
            batch.skipped.append(loaded)
        else:
            batch.notes += loaded.notes
            try:
                add(entry, name, segmenter.segment(loaded.picture))
            except InputError as error:
                batch.skipped.append(Skipped(entry.file, str(error)))
    return batch


def map_names(files: Iterable[str]) -> Iterator[str]:
    """A file name for each picture's map. No two are the same, even where letter case does not count."""
    taken = set()
    for file in files:
        name = stem = stem_of(file)
        copy = 1
        while name.casefold() in taken:
            name = f"{stem}_{(copy := copy + 1)}"
        taken.add(name.casefold())
        yield f"{name}_map.png"


def stem_of(file: str) -> str:
    """A picture's name without folders or ending, and short enough to take a new ending."""
    return PurePosixPath(file.replace("\\", "/")).stem.encode(errors="replace")[:200].decode(errors="ignore")
