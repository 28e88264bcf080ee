"""Vega-Lite charts of accuracies: with intervals, as a confusion matrix, and as curves."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ljweb.figures.style import JET, NEUTRAL, ORIGINAL, Chart

_ROW_HEIGHT = 28
_MOST_CLASSES_WITH_COUNTS = 14
# Okabe and Ito's colours and two of Tol's, which colour-blind readers can tell apart.
_LINE_COLOURS = [
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    NEUTRAL,
    "#999933",
    "#aa4499",
]
_NAMES = {"labelExpr": "slice(datum.value, 5)", "labelLimit": 150, "labelOverlap": False, "labelFlush": False}
_ACCURACY = {"field": "accuracy", "type": "quantitative", "title": "Accuracy (%)"}


class Estimate(NamedTuple):
    name: str
    accuracy: float
    interval: Sequence[float]
    colour: str = JET


class Line(NamedTuple):
    name: str
    x: Sequence[float]
    accuracy: Sequence[float]


def colour_of(descriptor: str) -> str:
    return JET if "jet" in descriptor or descriptor.startswith("ljp") else ORIGINAL


def interval_chart(estimates: Sequence[Estimate], title: str, chance: float | None = None) -> Chart:
    """A dot and a bar for each share from 0 to 1, and a dashed line at `chance`."""
    rows = [
        {"row": _placed(place, name), "name": name, "colour": colour}
        | dict(zip(("accuracy", "low", "high"), _percent([accuracy, *interval]), strict=True))
        for place, (name, accuracy, interval, colour) in enumerate(estimates)
    ]
    x = _ACCURACY | {"title": title, "scale": {"domain": [0, 100]}, "axis": {"tickCount": 5}}
    shared = {
        "y": {"field": "row", "type": "nominal", "title": None, "axis": _NAMES | {"ticks": False}},
        "color": {"field": "colour", "type": "nominal", "scale": None},
        "tooltip": [{"field": field} for field in ("name", "accuracy", "low", "high")],
    }
    bar = {"x": x | {"field": "low"}, "x2": {"field": "high"}}
    layers = [
        _layer(rows, shared | bar, "rule", strokeWidth=3, opacity=0.5),
        _layer(rows, shared | {"x": x}, "circle", size=130, opacity=1),
    ]
    if chance is not None:
        line = [{"accuracy": 100 * chance}]
        layers += [
            _layer(line, {"x": x}, "rule", strokeDash=[4, 4], color=NEUTRAL),
            _layer(line, {"x": x}, "text", text="chance", y=-7, color=NEUTRAL),
        ]
    return _chart(layers, _ROW_HEIGHT * len(rows))


def confusion_chart(counts: np.ndarray, classes: Sequence[str]) -> Chart:
    """Rows are true classes and columns verdicts. A cell's shade is its share of the row."""
    placed = [_placed(place, name) for place, name in enumerate(classes)]
    totals = counts.sum(axis=1)
    cells = [
        {"y": placed[row], "x": placed[column], "class": classes[row], "verdict": classes[column]}
        | {"count": int(counts[row, column]), "share": float(counts[row, column] / totals[row])}
        for row, column in np.argwhere(counts)
    ]
    step = min(max(300 // len(classes), 11), 48)
    names = _NAMES | {"labelFontSize": min(step - 2, 12), "grid": False}
    side = {"type": "nominal", "scale": {"domain": placed}}
    shared = {
        "x": side
        | {"field": "x", "title": "Verdict", "axis": names | {"labelAngle": -45, "labelOverlap": True}},
        "y": side | {"field": "y", "title": "True class", "axis": names},
        "tooltip": [{"field": field} for field in ("class", "verdict", "count")],
    }
    scale = {"domain": [0, 1], "range": [0.15, 0.8]}
    shade = {"field": "share", "type": "quantitative", "scale": scale, "legend": None}
    layers = [_layer(cells, shared | {"opacity": shade}, "rect", color=JET)]
    if len(classes) <= _MOST_CLASSES_WITH_COUNTS:
        layers.append(_layer(cells, shared | {"text": {"field": "count"}}, "text", color="currentColor"))
    return _chart(layers, step * len(classes))


def curve_chart(lines: Sequence[Line], title: str, **scale: Any) -> Chart:
    """Accuracy against `title`. A descriptor and its jet form share a colour, and the original is dashed."""
    names = {line.name for line in lines}
    rows = [
        {"name": name, "family": name.removeprefix("jet-"), "x": x, "accuracy": accuracy}
        | {"form": "original" if f"jet-{name}" in names else "jet" if name.startswith("jet-") else ""}
        for name, xs, accuracies in lines
        for x, accuracy in zip(xs, _percent(accuracies), strict=True)
    ]
    legend = {"orient": "bottom", "title": None, "columns": 3, "symbolType": "stroke", "symbolStrokeWidth": 3}
    forms = legend | {"values": ["original", "jet"], "symbolStrokeColor": NEUTRAL, "symbolSize": 400}
    encoding = {
        "x": {
            "field": "x",
            "type": "quantitative",
            "title": title,
            "scale": {"nice": False, "zero": False} | scale,
        },
        "y": _ACCURACY | {"scale": {"zero": False}},
        "color": {"field": "family", "sort": None, "scale": {"range": _LINE_COLOURS}, "legend": legend},
        "strokeDash": {
            "field": "form",
            "scale": {"domain": ["original", "jet", ""], "range": [[5, 4], [1, 0], [1, 0]]},
            "legend": forms if any(row["form"] == "original" for row in rows) else None,
        },
        "tooltip": [{"field": "name"}, {"field": "x", "title": title}, {"field": "accuracy"}],
    }
    return _chart([_layer(rows, encoding, "line", strokeWidth=2.2)], 280)


def _placed(place: int, name: str) -> str:
    """A number in front keeps the order, and keeps a name such as `constructor` from meaning anything."""
    return f"{place:05d}{name}"


def _percent(shares: Iterable[float]) -> list[float]:
    return [round(100 * float(share), 2) for share in shares]


def _layer(rows: Sequence[object], encoding: dict[str, Any], mark: str, **style: Any) -> Chart:
    return {"data": {"values": rows}, "mark": {"type": mark, **style}, "encoding": encoding}


def _chart(layers: list[Chart], height: int) -> Chart:
    return {"layer": layers, "height": height, "autosize": {"type": "fit-x", "contains": "padding"}}
