import json

from ljweb.figures.results import SECTIONS, pivot
from ljweb.resources import ASSETS


def shown():
    rows = [row for _, section in SECTIONS.values() for row in section()]
    return " ".join(str(part) for row in rows for column in row for part in column)


def test_every_table_and_claim_of_the_results_file_is_shown():
    results, text = json.loads((ASSETS / "results.json").read_text("utf-8")), shown()
    for table in results["tables"]:
        assert all(f">{cell}<" in text for row in pivot(table)[1] for cell in row)
    for each in results["claims"]:
        assert f"{'holds' if each['holds'] else 'fails'}</span>{each['claim']}<" in text


def test_the_papers_figure_stands_beside_ours_and_gaps_stay_empty():
    cells = [
        {"method": "a", "column": "x", "measured": 90, "paper": 91.5},
        {"method": "b", "column": "y", "measured": 80, "paper": None},
    ]
    assert pivot({"cells": cells}) == (["Method", "x", "y"], [["a", "90.00 (91.50)", ""], ["b", "", "80.00"]])
