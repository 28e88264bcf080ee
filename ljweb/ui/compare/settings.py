"""What a link to the Compare page holds."""

from ljweb.figures.comparison import PAIRED
from ljweb.images.picture import MAX_PIXELS
from ljweb.images.samples import SAMPLE_NAMES
from ljweb.ui.links import Link

SOURCES = {"sample": "Samples", "upload": "Upload", "camera": "Camera", "draw": "Draw"}
SNRS = ["none", "30", "25", "20", "15", "10", "5", "0"]
CHARTS = [*PAIRED, "ljp", "noise"]

link = Link("compare")
SOURCE = link.choice("source", "sample", SOURCES)
SAMPLE = link.choice("sample", "paving_1", SAMPLE_NAMES)
REGION = link.integers("region", 4, MAX_PIXELS)  # top, left, height and width in the sample's right half
NOISE = link.choice("noise", "none", SNRS)
ROTATION = link.number("rotation", 0, -180, 180)
ZOOM = link.number("zoom", 1.0, 0.5, 2.0)
EXPOSURE = link.number("exposure", 0.0, -2.0, 2.0)
SHOW = link.choices("show", ["lbp"], CHARTS)
