"""From the scores of single cells to regions."""

import numpy as np

from ljweb.images.picture import Floats
from ljweb.segmentation.discriminant import Discriminant, class_scores, softmax
from ljweb.segmentation.features import Features
from ljweb.segmentation.grid import SMALLEST_CELL

# The distances in pixels over which neighbours may agree.
DETAILS = (1, 4, 8, 16, 32, 64)
PIXELWISE = 1

_TEMPERATURE = 6  # neighbouring features repeat each other, so that raw scores are far too sure
_ROUNDS = 6
_PULL = 12  # the log odds that a cell's neighbours lend to the class that they all have
_DOUBT = 0.02  # no cell is so sure that its neighbours cannot outvote it
_OWN_SHARE = 0.4


def evidence(features: Features, discriminant: Discriminant) -> Floats:
    """Each cell's probabilities `(classes, rows, columns)` by its own texture."""
    scores = class_scores(discriminant.scores(features.cells))
    return softmax(scores / _TEMPERATURE).reshape(-1, *features.coverage.shape)


def regions(features: Features, own: Floats, detail: int, votes: Floats | None = None) -> Floats:
    """Let neighbours agree: mean-field steps on a Potts model. Cells with `votes` from strokes keep those."""
    around = features.blur(detail)
    log_own, agreed = np.log(own + np.float32(_DOUBT)), own
    for _ in range(_ROUNDS):
        agreed = softmax(log_own + _PULL * around(agreed))
        if votes is not None:
            agreed = np.where(votes.any(axis=0), votes, agreed)
    # The cells' own opinion stays in, so that probabilities are low where the neighbours had to overrule it.
    return features.blur(SMALLEST_CELL)(agreed + _OWN_SHARE * (own - agreed))
