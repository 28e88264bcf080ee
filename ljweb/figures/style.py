"""Colours that every figure shares. They hold on light and dark pages, and for colour-blind readers."""

from typing import Any

Chart = dict[str, Any]  # a Vega-Lite specification

ORIGINAL = "#d9822b"
JET = "#2b7fc4"
NEUTRAL = "#8a919c"

SPACES = {"domain": ["Original", "Jet"], "range": [ORIGINAL, JET]}  # a Vega-Lite colour scale
