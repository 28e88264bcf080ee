"""The part of the site that is not ljweb: stlite, mended, and Pyodide with its packages."""

import base64
import json
import re
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from ljweb.site.bytecode import precompiled
from ljweb.site.downloads import Downloads, Files, pins, sha256

# What `platform.require` loads when a page asks. Every other package loads at the start.
ON_DEMAND = {"charset-normalizer", "tifffile"}

# The start of a file's name in the pinned stlite, a piece of its text, and what takes its place.
_MENDS = [
    # A folder upload loses its folder names, which are the classes.
    ("index-g7", "Ce.append(ye.name, ye);", "Ce.append(ye.name, ye, ye.webkitRelativePath || ye.name);"),
    # The first chart downloads a Parquet reader of 5 MB, which only data frames need.
    ("pandasStylerUtils", 'typeof Lt == "function" && await Lt();', ""),
    # A download button asks a host that does not exist whether its file is there.
    ("DownloadButton", 'D?.length || y.checkSourceUrlResponse(z, "Download Button");', ""),
    # A file made on the click is sought on that host too, and not from Python.
    (
        "DownloadButton",
        "let e = await L.requestDeferredFile(D), t",
        "return V((await L.requestDeferredFile(D)).url); let t",
    ),
]
_INLINE_WORKER = re.compile(rb'"data:text/javascript;base64,([^"]+)"')


class Runtime(NamedTuple):
    files: Files
    boot_packages: list[str]
    boot_files: list[str]  # what the first page waits for
    later_files: list[str]  # small parts of other pages, kept for use offline


def assemble_runtime(downloads: Downloads, cache: Path) -> Runtime:
    stlite = {name.removeprefix("build/"): data for name, data in downloads.stlite.items()}
    # As Pyodide packages, Streamlit's wheels load faster, and without the pandas that they ask for.
    own_wheels = {
        PurePosixPath(name).name: stlite.pop(name) for name in list(stlite) if name.endswith(".whl")
    }
    pure = downloads.pure | own_wheels
    stdlib = {"python_stdlib.zip": downloads.runtime["python_stdlib.zip"]}
    pyodide = downloads.runtime | precompiled(stdlib | downloads.compiled | pure, downloads.runtime, cache)

    entries = [*pins()["compiled"]["packages"].values(), *map(_lock_entry, pure)]
    packages = {
        each["name"].lower(): each | {"sha256": sha256(pyodide[each["file_name"]])} for each in entries
    }
    pyodide["pyodide-lock.json"] = json.dumps(
        {"info": pins()["runtime"]["info"], "packages": packages}
    ).encode()

    files = {f"stlite/{name}": data for name, data in _mended(stlite).items()}
    files |= {f"pyodide/{name}": data for name, data in pyodide.items()}
    on_demand = {f"pyodide/{packages[name]['file_name']}" for name in ON_DEMAND}
    boot = [name for name in files if re.match(r"pyodide/|stlite/(stlite\.|worker|index-g7)", name)]
    boot = [name for name in boot if name not in on_demand]
    return Runtime(
        files,
        boot_packages=sorted(packages.keys() - ON_DEMAND),
        boot_files=boot,
        later_files=[name for name in files if name.endswith((".js", ".whl")) and name not in boot],
    )


def _lock_entry(wheel: str) -> dict[str, Any]:
    name, version = wheel.split("-")[:2]
    return {
        "name": name.replace("_", "-"),
        "version": version,
        "file_name": wheel,
        "package_type": "package",
        "install_dir": "site",
        "depends": [],
        "imports": [],
    }


def _mended(stlite: Files) -> Files:
    files = dict(stlite)

    def replace(start: str, old: bytes, new: bytes) -> None:
        (name,) = (name for name in files if name.startswith(start))
        before, after = files[name].split(old)  # fails unless it is there exactly once
        files[name] = before + new + after

    for start, old, new in _MENDS:
        replace(start, old.encode(), new.encode())
    # Only a worker that is a file of the site is served by the offline cache in every browser.
    (worker,) = (match for data in files.values() for match in _INLINE_WORKER.finditer(data))
    replace("index-g7", worker[0], b'"./worker.js", import.meta.url')
    return files | {"worker.js": base64.b64decode(worker[1])}
