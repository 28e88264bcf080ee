"""`ljweb app`"""

import os
import signal
from pathlib import Path
from typing import Annotated

import typer

from ljweb.errors import InputError
from ljweb.resources import PROJECT


def app(
    data: Annotated[
        Path | None, typer.Argument(metavar="[DATA]", help="Pictures for the Train page.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, 8501 or the next free.")
    ] = None,
) -> None:
    """Open the app in your browser, served from this computer."""
    if data is not None and not data.exists():
        raise InputError(f"{data}: no such file or folder")

    from streamlit.web import cli

    from ljweb.ui.platform import DATA_VARIABLE

    if data is not None:
        os.environ[DATA_VARIABLE] = str(data.absolute())
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # no file is unfinished, and the server sets its own
    # Streamlit reads .streamlit/config.toml beside the script last, so ours holds in any working folder.
    options = [] if port is None else ["--server.port", str(port)]
    cli.main(["run", str(PROJECT / "app.py"), *options], "ljweb app")
