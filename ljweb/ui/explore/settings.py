"""What the Explore page keeps in its address."""

from ljweb.derivatives import PLANE_NAMES
from ljweb.descriptors.spectra import GABOR_ANGLES, GABOR_SCALES
from ljweb.images.samples import SAMPLE_NAMES
from ljweb.ui.links import Link

SECTIONS = {
    "jet": "Kernels and planes",
    "norm": "Jet norm",
    "isolines": "Isolines",
    "weber": "Weber's law",
    "patterns": "Patterns",
    "spectrum": "Spectrum",
    "histograms": "Two pictures",
}
SECONDS = {"turned": "The same, turned or zoomed", "other": "Another sample"}
LARGEST = 384  # pixels a side that are explored
SIGMAS = (0.5, 4.0)
LEVEL_COUNTS = (1, 16)
SHADES = (0, 90)
ROTATIONS = (0, 180)
ZOOMS = (0.5, 2.0)
GREY = "grey"
PLANES = (GREY, *PLANE_NAMES[1:])
ANGLES = [turn * 180 // GABOR_ANGLES for turn in range(GABOR_ANGLES)]

link = Link("explore")
SECTION = link.choice("show", "jet", SECTIONS)
SAMPLE = link.choice("sample", "brick_1", SAMPLE_NAMES)
SIGMA = link.number("sigma", 1.5, *SIGMAS)
LEVELS = link.number("levels", 6, *LEVEL_COUNTS)
SHADE = link.number("shade", 60, *SHADES)
PLANE = link.choice("plane", "fx", PLANES)
PIXEL = link.integers("pixel", 2, LARGEST)
SCALE = link.choice("scale", 2, range(GABOR_SCALES))
ANGLE = link.choice("angle", 0, ANGLES)
SECOND = link.choice("second", "turned", SECONDS)
OTHER = link.choice("other", "gravel_1", SAMPLE_NAMES)
ROTATION = link.number("rotation", 45, *ROTATIONS)
ZOOM = link.number("zoom", 1.0, *ZOOMS)
