import json

from benchmarks.papers_page import PAGE, page_for
from ljweb.resources import ASSETS


def test_the_docs_show_the_results_file():
    results = json.loads((ASSETS / "results.json").read_text(encoding="utf-8"))
    page = PAGE.read_text(encoding="utf-8")
    assert page == page_for(results)
    assert all(table["title"] in page for table in results["tables"])
