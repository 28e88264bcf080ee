import signal
import sys
from typing import NamedTuple

import numpy as np
import pytest

from ljweb.cli import main
from tests.datasets.making import encoded, written


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def ljweb(monkeypatch, capfd):
    """Runs a command line through the real entry point, without the cost of a new process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ljweb", *map(str, arguments)])
        handler = signal.getsignal(signal.SIGTERM)
        with pytest.raises(SystemExit) as end:
            main()
        signal.signal(signal.SIGTERM, handler)
        return Outcome(end.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture
def data(tmp_path, monkeypatch):
    """`data/` in the working folder: six pictures each of fine and coarse grain, from three specimens."""
    rng = np.random.default_rng(0)
    files = {
        f"{label}/{label}_s{index // 2}_{index}.png": encoded(
            rng.integers(0, 256, (64 // grain, 64 // grain), "u1").repeat(grain, 0).repeat(grain, 1)
        )
        for label, grain in (("coarse", 4), ("fine", 1))
        for index in range(6)
    }
    monkeypatch.chdir(tmp_path)
    return written(tmp_path / "data", files)
