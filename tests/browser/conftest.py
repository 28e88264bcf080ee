"""`app` and `phone` run a scenario on the server and on the static site.

A scenario fails on any request to another host, and on any traceback or `st.error` that is shown.
Choose one side with `-k server` or `-k static`.
"""

import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from ljweb.resources import PROJECT
from tests.browser.harness import CHROMIUM_FLAGS, PHONE, App, static_host, streamlit_server


def lacking(reason):
    (pytest.fail if os.environ.get("LJWEB_REQUIRE_BROWSER") == "1" else pytest.skip)(reason)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        names = ["chromium", "chromium-browser", playwright.chromium.executable_path]
        program = next(filter(None, map(shutil.which, names)), None)
        if not program:
            lacking("Chromium is missing: install it, or run `playwright install chromium`")
        with playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS) as chromium:
            yield chromium


@pytest.fixture(scope="session")
def wheels():
    folder = Path(os.environ.get("LJWEB_WHEELS", PROJECT / "build/wheels"))
    if not any(folder.glob("*.whl")):
        lacking(f"Pyodide's wheels are missing: run `python scripts/fetch_wheels.py {folder}`")
    return folder


@pytest.fixture(scope="session")
def site(wheels, tmp_path_factory):
    from ljweb.site import build_site

    from ljweb.jobs import finish

    folder = tmp_path_factory.mktemp("host") / "site"
    finish(build_site(folder, wheels=wheels))
    return folder


@pytest.fixture(scope="session")
def server_url():
    with streamlit_server() as (url, _):
        yield url


@pytest.fixture(scope="session")
def static_url(site):
    with static_host(site) as (url, _):
        yield url


def visit(request, browser, **options):
    app = App(browser, request.getfixturevalue(f"{request.param}_url"), request.param == "static", **options)
    with closing(app.context):
        yield app
        app.check()


@pytest.fixture(params=["server", "static"])
def app(request, browser):
    yield from visit(request, browser)


@pytest.fixture(params=["server", "static"])
def phone(request, browser):
    """The same at 390 px, with touch."""
    yield from visit(request, browser, **PHONE)
