"""`ljweb segment`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ljweb.cli.terminal import check_outputs, run, tell, tell_skipped
from ljweb.errors import InputError, naming

if TYPE_CHECKING:
    from ljweb.datasets import Entry
    from ljweb.segmentation import Segmentation

TABLE, SEGMENTER = "areas.csv", "segmenter.ljsegmenter"


def segment(
    pictures: Annotated[list[Path], typer.Argument(help="Picture files, folders or zips.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write.")],
    scribbles: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE.png", help="Strokes on the first picture. Repeat it for the next ones."),
    ] = None,
    segmenter: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A saved segmenter, in place of scribbles.")
    ] = None,
    names: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="The classes' names, in their order.")
    ] = None,
    background: Annotated[
        str | None,
        typer.Option(metavar="CLASS", help="The name or scribble value of a class that shares leave out."),
    ] = None,
    detail: Annotated[
        int | None,
        typer.Option(
            metavar="PIXELS", help="How broad the regions are: 1, 4, 8, 16, 32 or 64. [default: automatic]"
        ),
    ] = None,
) -> None:
    """Map pictures from a few scribbles, and measure each class's area."""
    from ljweb.datasets import open_pictures
    from ljweb.outputs import csv_bytes
    from ljweb.segmentation import batch, load_segmenter

    if bool(scribbles) == bool(segmenter):
        raise InputError("give either --scribbles or --segmenter")
    if segmenter and (names or background or detail is not None):
        raise InputError("a saved segmenter brings its own names, background and detail")
    found = open_pictures(pictures)
    sheets = {path.resolve() for path in scribbles or ()}
    entries = [entry for entry in found.entries if not _is_ours(Path(entry.file), sheets, output)]
    if output.exists():
        written = [*batch.map_names(entry.file for entry in entries), TABLE, *([SEGMENTER] if sheets else [])]
        inputs: list[Path | str] = [*pictures, *sheets, *(entry.file for entry in entries), segmenter or ""]
        check_outputs([output / name for name in written], inputs)

    ready = dict(enumerate(_trained(entries, scribbles, names, background, detail) if scribbles else []))
    trained = load_segmenter(segmenter) if segmenter else ready[0].segmenter
    mapped = run(batch.mapping(trained, entries, ready))
    tell(*mapped.notes)
    tell_skipped([*found.skipped, *mapped.skipped])
    if not mapped.rows:
        raise InputError("no picture could be segmented")
    table = csv_bytes(mapped.header, mapped.rows)
    _write(output, mapped.maps | {TABLE: table} | ({SEGMENTER: trained.to_bytes()} if sheets else {}))
    tell(
        *(
            f"Learnt from {sheet} on {entry.file}."
            for sheet, entry in zip(scribbles or (), entries, strict=False)
        )
    )
    legend = ", ".join(f"{number} is {name}" for number, name in enumerate(trained.names, 1))
    tell(f"In the maps, {legend}. The detail is {trained.detail}.")
    typer.echo(table, nl=False)


def _is_ours(path: Path, scribbles: set[Path], output: Path) -> bool:
    """In a folder of pictures, neither the scribbles nor the maps of an earlier run are pictures."""
    from ljweb.segmentation.maps import LEGEND

    path = path.resolve()
    may_be_a_map = path.parent == output.resolve() and path.name.endswith("_map.png") and path.is_file()
    return path in scribbles or (may_be_a_map and LEGEND.encode() in path.read_bytes())


def _trained(
    entries: list["Entry"], paths: list[Path], names: str | None, background: str | None, detail: int | None
) -> list["Segmentation"]:
    from ljweb.segmentation import learning
    from ljweb.segmentation.scribble_files import read_scribbles
    from ljweb.segmentation.scribbles import marked_pixels

    if len(paths) > len(entries):
        raise InputError(f"there are {len(paths)} scribble files, but {len(entries)} pictures")
    scribbles = read_scribbles(paths)
    pictures, marks = [], []
    for entry, path, sheet in zip(entries, paths, scribbles.sheets, strict=False):
        pictures.append(entry.load())
        with naming(f"{path} on {entry.file}"):
            marks.append(marked_pixels(sheet, pictures[-1]))
    classes = [name.strip() for name in names.split(",")] if names else scribbles.names
    numbers = {name: n for named in (scribbles.values, classes) for n, name in enumerate(named, 1)}
    if background is not None and background not in numbers:
        raise InputError(f"--background must be one of {', '.join(numbers)}, got {background}")
    left_out = scribbles.background if background is None else numbers[background]
    with naming(", ".join(map(str, paths))):
        return run(learning(pictures, marks, detail, classes, left_out))


def _write(folder: Path, contents: dict[str, bytes]) -> None:
    """Only once all is worked out, so that a run that stops midway never mixes its maps with earlier ones."""
    from ljweb.outputs import whole_file

    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made ({error.strerror})") from error
    for name, content in contents.items():
        with whole_file(folder / name) as file:
            file.write(content)
