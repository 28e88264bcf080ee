"""Where the files that ship with ljweb are."""

from pathlib import Path

PACKAGE = Path(__file__).parent
ASSETS = PACKAGE / "assets"
SAMPLES = ASSETS / "samples"
MODELS = ASSETS / "models"

# Holds app.py, .streamlit/ and static/: the wheel's copy of them, or the top of a checkout.
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parent
