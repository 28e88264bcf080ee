"""The results file as Markdown, written between the markers in docs/results.md."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from ljweb.figures.results import pivot

PAGE = Path(__file__).parents[1] / "docs" / "results.md"


def page_for(results: Mapping[str, Any]) -> str:
    """The page, with each section put between `<!-- NAME -->` and `<!-- end -->`."""
    sections = {
        "claims": _claims(results["claims"]),
        "box": _box(results["box"]),
        "curves": _curves(results["curves"]),
        "not run": "\n".join(f"- {item}" for item in results["not_run"]),
        **{table["id"]: _accuracies(table) for table in results["tables"]},
    }
    return re.sub(
        r"<!-- ([a-z ]+) -->.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} -->\n{sections[found[1]]}\n<!-- end -->",
        PAGE.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )


def _table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


def _claims(claims: Sequence[Mapping[str, Any]]) -> str:
    rows = [(each["claim"], "yes" if each["holds"] else "**no**", each["evidence"]) for each in claims]
    return _table(["claim", "holds", "evidence"], rows)


def _accuracies(table: Mapping[str, Any]) -> str:
    header, rows = pivot(table)
    body = _table(header, ([f"`{method}`", *cells] for method, *cells in rows))
    return f"### {table['title']}\n\n{table['note']}\n\n{body}"


def _box(box: Mapping[str, Any]) -> str:
    rows = [
        (f"`{method}`", *(f"{figure(values):.1f}" for figure in (min, median, max)))
        for method, values in box["methods"].items()
    ]
    ours, theirs = box["anova"], box["anova"]["paper"]
    return (
        f"{_table(['method', 'lowest', 'median', 'highest'], rows)}\n\n"
        f"One-way ANOVA over {', '.join(box['data'])}: F = {ours['f']}, p = {ours['p']:.2g}. "
        f"The paper, on other sets and baselines, has F = {theirs['f']}, p = {theirs['p']:.2g}."
    )


def _curves(curves: Sequence[Mapping[str, Any]]) -> str:
    sizes, rows = (2, 5, 10, 20, 50, 100, 200), []
    for curve in curves:
        accuracy = curve["accuracy"]
        shown = [f"{accuracy[size - 1]:.1f}" if size <= len(accuracy) else "" for size in sizes]
        rows.append([curve["data"], f"`{curve['descriptor']}`", *shown, accuracy.index(max(accuracy)) + 1])
    return _table(["data", "descriptor", *sizes, "best at"], rows)
