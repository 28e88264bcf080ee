"""The static site starts in the installed Firefox, driven by WebDriver BiDi."""

import json
import re
import shutil
import subprocess

import pytest
from websockets.sync.client import connect

FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")
FIRST_CHART = """new Promise((resolve) => setInterval(() => {
    const failure = document.querySelector("#status[role=alert], .stException");
    if (failure) resolve(failure.textContent);
    if (document.querySelector("[data-offline=ready] .stVegaLiteChart svg.marks")) resolve("drawn");
}, 100))"""


@pytest.mark.skipif(not FIREFOX, reason="Firefox is missing")
def test_the_site_starts_in_firefox(static_url, tmp_path):
    (tmp_path / "user.js").write_text('user_pref("network.dns.disabled", true);')  # it calls no one
    command = [FIREFOX, "--headless", "--no-remote", "--profile", tmp_path, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as firefox:
        try:
            address = next(found[0] for line in firefox.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", proxy=None, ping_interval=None) as socket:

                def call(method, **params):
                    socket.send(json.dumps({"id": 1, "method": method, "params": params}))
                    return json.loads(socket.recv(timeout=180))["result"]

                call("session.new", capabilities={})
                tab = call("browsingContext.create", type="tab")["context"]
                call("browsingContext.navigate", context=tab, url=static_url, wait="interactive")
                outcome = call(
                    "script.evaluate", expression=FIRST_CHART, target={"context": tab}, awaitPromise=True
                )
                assert outcome["result"]["value"] == "drawn"
        finally:
            firefox.terminate()
