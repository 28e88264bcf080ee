"""Measure `multijet` beside DINOv2-small: python benchmarks/multijet.py DATA

DATA holds the four archives of papers.py and surfaces.zip. This needs the `deep` dependency group.
It writes ljweb/assets/multijet.json, which the Results page shows, and the tables in docs/multijet.md.
"""

import argparse
import json
from functools import partial
from pathlib import Path

import multijet_deep as deep
import numpy as np
import peers
from multijet_tasks import TASKS, accuracy, bench_for, with_other_features, without
from pages import fill, table
from speed import colour_picture, picture, seconds
from threadpoolctl import threadpool_limits

import ljweb
from ljweb.descriptors import Block
from ljweb.resources import ASSETS

PARTS = ["structure", "marginals", "direction", "regularity", "patterns", "colour", "palette"]
ABLATION_SEEDS = range(1, 6)
SIDES = [64, 128, 256, 512, 2048]
METHOD = (
    "Accuracy in %, with the same linear classifier and the same splits. DINOv2-small sees each picture at "
    "168 × 168 pixels. In Brodatz and Outex TC13, test and training tiles come from the same photos. "
    "multijet's settings were chosen on Outex TC13, KTH-TIPS and surfaces, so those rows flatter it a little."
)


def deep_accuracy(bench, cache):
    prepare = bench.table.preparation.apply
    pieces = (piece for entry in bench.table.entries for piece in prepare(entry.load()))
    rows = np.array([deep.features(piece.pixels, cache) for piece in pieces])
    blocks = [Block("token", ("",) * deep.LENGTH, histogram=False)]
    return accuracy(with_other_features(bench, "deep", blocks, rows), "deep")


def ablated(bench):
    return np.array([accuracy(without(bench, part)) for part in PARTS]) - accuracy(bench)


def speed_rows():
    deep.network()
    network = seconds(partial(deep.class_token, colour_picture(deep.SIDE)), 1)
    for side in SIDES:
        peer = seconds(partial(peers.ljp, picture(side)))
        ours = [
            seconds(partial(ljweb.describe, make(side), "multijet")) for make in (picture, colour_picture)
        ]
        cells = [f"{1000 * time:.1f} ms, {time / peer:.2f}×" for time in ours]
        yield f"{side}²", *cells, f"{1000 * peer:.1f} ms", f"{1000 * network:.0f} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default="build/deep", help="keeps the network's features")
    arguments = parser.parse_args()
    rows, ablation = [], []
    for name, task in TASKS.items():
        bench = bench_for(arguments.data, task)
        ours, theirs = accuracy(bench), deep_accuracy(bench, arguments.cache)
        rows.append({"data": name, "multijet": ours, "dinov2": theirs})
        changes = [ablated(bench_for(arguments.data, task, seed)) for seed in ABLATION_SEEDS]
        ablation.append([name, *(f"{change:+.2f}" for change in np.mean(changes, axis=0))])
        print(rows[-1], flush=True)
    results = {"command": "python benchmarks/multijet.py DATA", "method": METHOD, "rows": rows}
    (ASSETS / "multijet.json").write_text(json.dumps(results, ensure_ascii=False) + "\n", encoding="utf-8")

    accuracies = [
        (name, f"{ours:.2f}", f"{theirs:.2f}", f"{(100 - ours) / (100 - theirs):.2f}×")
        for name, ours, theirs in (row.values() for row in rows)
    ]
    with threadpool_limits(1):
        times = table(["picture", "grey", "colour", "the peer's `ljp`", "DINOv2-small"], speed_rows())
    sections = {
        "accuracy": f"{table(['data', '`multijet`', 'DINOv2-small', 'our errors'], accuracies)}\n\n{METHOD}",
        "ablation": table(["data", *PARTS], ablation),
        "speed": times,
    }
    print(fill("multijet.md", sections))


if __name__ == "__main__":
    main()
