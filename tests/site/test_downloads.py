"""The download of a small set of pins, from a local server laid out like the CDN."""

import pytest

from ljweb import InputError
from ljweb.jobs import finish
from ljweb.site import downloads
from ljweb.site.downloads import download_all, sha256
from tests.browser.harness import static_host

WHEEL = "pyodide/v0.28.3/full/numpy.whl"
SERVED = {
    WHEEL: b"numpy",
    "npm/pyodide@1/pyodide.mjs": b"runtime",
    "npm/@stlite/browser@2/build/a.js": b"stlite",
}
PINS = {
    "compiled": {
        "version": "0.28.3",
        "packages": {"numpy": {"file_name": "numpy.whl", "sha256": sha256(b"numpy")}},
    },
    "runtime": {"spec": "pyodide@1", "files": {"pyodide.mjs": sha256(b"runtime")}},
    "stlite": {"spec": "@stlite/browser@2", "files": {"build/a.js": sha256(b"stlite")}},
    "pure": {"files": {}},
}


@pytest.fixture
def requests(tmp_path, monkeypatch):
    for name, data in SERVED.items():
        (tmp_path / "cdn" / name).parent.mkdir(parents=True)
        (tmp_path / "cdn" / name).write_bytes(data)
    with static_host(tmp_path / "cdn") as (url, sent):
        monkeypatch.setattr(downloads, "CDN", url.rstrip("/"))
        monkeypatch.setattr(downloads, "pins", lambda: PINS)
        monkeypatch.setenv("PATH", "")  # no npm
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield sent


def test_files_come_once_from_the_official_addresses_and_again_if_the_cache_is_damaged(requests, tmp_path):
    steps = []
    first = finish(download_all(tmp_path, None), steps.append)
    assert first == ({"build/a.js": b"stlite"}, {"pyodide.mjs": b"runtime"}, {}, {"numpy.whl": b"numpy"})
    assert ("Fetching stlite", 1, 1) in steps

    (tmp_path / sha256(b"numpy")).write_bytes(b"damaged")
    (tmp_path / "cdn/npm").rename(tmp_path / "gone")
    assert finish(download_all(tmp_path, None)) == first


def test_a_changed_file_is_refused_and_not_cached(requests, tmp_path):
    (tmp_path / "cdn" / WHEEL).write_bytes(b"other")
    with pytest.raises(InputError, match=r"numpy\.whl: its sha256"):
        finish(download_all(tmp_path, None))
    assert [path.name for path in tmp_path.iterdir()] == ["cdn"]


def test_a_folder_stands_in_for_the_distribution(requests, tmp_path):
    wheels = (tmp_path / "cdn" / WHEEL).parent.rename(tmp_path / "wheels")
    with pytest.raises(InputError, match=r"404.*--wheels DIR"):
        finish(download_all(tmp_path, None))
    with pytest.raises(InputError, match=r"numpy\.whl: cannot be read"):
        finish(download_all(tmp_path, tmp_path))
    assert finish(download_all(tmp_path, wheels)).compiled == {"numpy.whl": b"numpy"}
