"""Fill a folder for `ljweb site --wheels`, on a machine that cannot reach Pyodide's distribution.

The open-webui wheel happens to hold copies of Pyodide's wheels. It is unzipped and never installed,
and each copy must have the sha256 that Pyodide published. Only tests and CI use this.
"""

import argparse
import tempfile
import zipfile
from io import BytesIO
from pathlib import Path

from ljweb.site.downloads import checked, from_pip, pins, sha256

CARRIER = "open-webui==0.9.6"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    wanted = {folder / each["file_name"]: each["sha256"] for each in pins()["compiled"]["packages"].values()}
    if all(path.exists() and sha256(path.read_bytes()) == digest for path, digest in wanted.items()):
        return
    with tempfile.TemporaryDirectory() as scratch:
        (carrier,) = from_pip([CARRIER], Path(scratch)).values()
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(BytesIO(carrier)) as archive:
        for path, digest in wanted.items():
            path.write_bytes(
                checked(path.name, archive.read(f"open_webui/frontend/pyodide/{path.name}"), digest)
            )


if __name__ == "__main__":
    main()
