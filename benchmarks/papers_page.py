"""The results file as Markdown, written between the markers in docs/results.md."""

from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

from pages import table

from ljweb.figures.results import pivot


def sections_for(results: Mapping[str, Any]) -> dict[str, str]:
    return {
        "claims": _claims(results["claims"]),
        "box": _box(results["box"]),
        "curves": _curves(results["curves"]),
        "not run": "\n".join(f"- {item}" for item in results["not_run"]),
        **{each["id"]: _accuracies(each) for each in results["tables"]},
    }


def _claims(claims: Sequence[Mapping[str, Any]]) -> str:
    rows = [(each["claim"], "yes" if each["holds"] else "**no**", each["evidence"]) for each in claims]
    return table(["claim", "holds", "evidence"], rows)


def _accuracies(measured: Mapping[str, Any]) -> str:
    header, rows = pivot(measured)
    body = table(header, ([f"`{method}`", *cells] for method, *cells in rows))
    return f"### {measured['title']}\n\n{measured['note']}\n\n{body}"


def _box(box: Mapping[str, Any]) -> str:
    rows = [
        (f"`{method}`", *(f"{figure(values):.1f}" for figure in (min, median, max)))
        for method, values in box["methods"].items()
    ]
    ours, theirs = box["anova"], box["anova"]["paper"]
    return (
        f"{table(['method', 'lowest', 'median', 'highest'], rows)}\n\n"
        f"One-way ANOVA over {', '.join(box['data'])}: F = {ours['f']}, p = {ours['p']:.2g}. "
        f"The paper, on other sets and baselines, has F = {theirs['f']}, p = {theirs['p']:.2g}."
    )


def _curves(curves: Sequence[Mapping[str, Any]]) -> str:
    sizes, rows = (2, 5, 10, 20, 50, 100, 200), []
    for curve in curves:
        accuracy = curve["accuracy"]
        shown = [f"{accuracy[size - 1]:.1f}" if size <= len(accuracy) else "" for size in sizes]
        rows.append([curve["data"], f"`{curve['descriptor']}`", *shown, accuracy.index(max(accuracy)) + 1])
    return table(["data", "descriptor", *sizes, "best at"], rows)
