"""See, measure and use image texture.

>>> import ljweb, numpy as np
>>> picture = np.random.default_rng(0).random((64, 64))
>>> ljweb.describe(picture, "ljp").shape
(295,)
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ljweb.derivatives import jet as jet
    from ljweb.descriptors import describe as describe
    from ljweb.descriptors import feature_names as feature_names
    from ljweb.errors import InputError as InputError
    from ljweb.images.reading import read_image as read_image
    from ljweb.learning.estimators import TextureClassifier as TextureClassifier
    from ljweb.learning.estimators import TextureFeatures as TextureFeatures
    from ljweb.learning.evaluation import evaluate as evaluate
    from ljweb.learning.model import Model as Model
    from ljweb.learning.model import load_model as load_model
    from ljweb.learning.training import train as train
    from ljweb.segmentation import Segmentation as Segmentation
    from ljweb.segmentation import Segmenter as Segmenter
    from ljweb.segmentation import load_segmenter as load_segmenter
    from ljweb.segmentation import segment as segment
    from ljweb.segmentation import train_segmenter as train_segmenter

__version__ = "0.1.0"

# Names load on first use, so that a command or a page pays only for what it calls.
_HOMES = {
    "InputError": "errors",
    "read_image": "images.reading",
    "jet": "derivatives",
    "describe": "descriptors",
    "feature_names": "descriptors",
    "Model": "learning.model",
    "load_model": "learning.model",
    "train": "learning.training",
    "evaluate": "learning.evaluation",
    "TextureFeatures": "learning.estimators",
    "TextureClassifier": "learning.estimators",
    "Segmentation": "segmentation",
    "Segmenter": "segmentation",
    "load_segmenter": "segmentation",
    "segment": "segmentation",
    "train_segmenter": "segmentation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ljweb' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ljweb.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
