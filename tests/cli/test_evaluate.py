import csv
import json
import shutil

import numpy as np
import pytest

from tests.datasets.making import encoded, written

SPECIMEN = ["--group-pattern", r"(\w+_s\d)"]


def test_json_holds_the_results_in_the_order_asked(ljweb, data):
    written(data, {"notes.txt": b"hello"})
    code, out, err = ljweb("evaluate", "data", "-d", "ljp", "-d", "lbp", "-c", "nsc", "-c", "nn", "--json")
    found = json.loads(out)
    methods = [(result["descriptor"], result["classifier"]) for result in found["results"]]
    assert code == 0 and methods == [("ljp", "nsc"), ("ljp", "nn"), ("lbp", "nsc"), ("lbp", "nn")]
    assert all(result["interval"][0] < result["accuracy"] == 1 for result in found["results"])
    assert found["pictures"] == 12 and found["skipped"] == [{"file": "notes.txt", "reason": "not a picture"}]
    assert "6 folds were used instead of 10" in err and "its own specimen" in out


def test_tables_show_names_as_they_are(ljweb, data):
    (data / "fine").rename(data / "[red]:smile:")
    curves = ["--noise-curve", "--dimension-curve"]
    code, out, _ = ljweb(
        "evaluate", "data", "-d", "lbp", "-d", "jet-lbp", "--by", r"_(s\d)", *SPECIMEN, *curves
    )
    assert code == 0
    for text in ("[red]:smile:", "100.0 %", "form 6 groups", "The jet", "s2", "SNR in dB", "PCA dimension"):
        assert text in out


def test_report_predictions_and_curves(ljweb, data):
    outputs = ["--report", "r.html", "--predictions", "p.csv", "--noise-curve", "--dimension-curve", "--json"]
    found = json.loads(ljweb("evaluate", "data", "-d", "lbp", *SPECIMEN, *outputs).out)
    assert found["noise_curves"][0]["x"] == [40, 30, 20, 15, 10, 5] and found["dimension_curves"]
    assert "form 6 groups" in (data.parent / "r.html").read_text("utf-8")
    rows = list(csv.DictReader((data.parent / "p.csv").read_text().splitlines()))
    assert len(rows) == 12 and len({(row["group"], row["fold"]) for row in rows}) == 6


def test_a_test_set(ljweb, data):
    for label in ("fine", "coarse"):
        (data.parent / "new" / label).mkdir(parents=True)
        shutil.move(data / label / f"{label}_s0_0.png", data.parent / "new" / label)
    found = json.loads(ljweb("evaluate", "data", "-d", "lbp", "--test", "new", "--json").out)
    assert (found["tested"], found["results"][0]["accuracy"]) == (2, 1)


def test_one_picture_a_class_needs_ungrouped_tiles_and_every_output_says_so(ljweb, data):
    for path in data.glob("*/*_[1-5].png"):
        path.unlink()
    line = ["evaluate", "data", "-d", "lbp", "--tile", 32]
    code, _, err = ljweb(*line)
    assert code == 2 and "--ungrouped" in err.splitlines()[-1]
    assert "already seen in part" in ljweb(*line, "--ungrouped", "--json").out
    assert "already seen in part" in ljweb(*line, "--ungrouped", "--shots", 2, "--report", "r.html").out
    assert "already seen in part" in (data.parent / "r.html").read_text("utf-8")


def test_an_information_bar_is_pointed_out(ljweb, data):
    rng = np.random.default_rng(0)
    bar = np.zeros((10, 64), "u1")
    written(
        data, {p: encoded(np.vstack([rng.integers(0, 256, (64, 64), "u1"), bar])) for p in data.glob("*/*")}
    )
    assert "--crop 0,0,10,0" in ljweb("evaluate", "data", "-d", "lbp").err


@pytest.mark.parametrize(
    "options",
    [
        "--folds 1",
        "--folds 3 --shots 2",
        "--shots 2 --test data",
        "--snr 5 --noise-variance 0.1",
        "--snr nan",
        "--noise-on train",
        "--seed -1",
        "--by (",
        "--shots 6",
        "--test nowhere",
        "--report no/r.html",
        "--report r --predictions r",
    ],
)
def test_bad_settings_exit_2_with_one_line(ljweb, data, options):
    code, out, err = ljweb("evaluate", "data", "-d", "lbp", *options.split())
    assert (code, out, len(err.splitlines())) == (2, "", 1)
