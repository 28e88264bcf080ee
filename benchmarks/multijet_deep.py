"""The deep baseline: DINOv2-small's class token for a picture resized to 168 × 168.

Needs the `deep` dependency group. Features are kept on disk, because they take minutes.
"""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

MODEL, SIDE, LENGTH = "facebook/dinov2-small", 168, 384
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def features(pixels: np.ndarray, folder: Path) -> np.ndarray:
    """Of 8-bit pixels, from `folder` if they have been seen before."""
    small = np.array(Image.fromarray(pixels).convert("RGB").resize((SIDE, SIDE), Image.Resampling.BICUBIC))
    file = folder / f"{hashlib.sha256(small).hexdigest()}.npy"
    if not file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.save(file, class_token(small))
    return np.load(file)


def class_token(small: np.ndarray) -> np.ndarray:
    import torch

    batch = torch.from_numpy((small / np.float32(255) - MEAN) / DEVIATION).permute(2, 0, 1)[None]
    with torch.inference_mode():
        return network()(pixel_values=batch.bfloat16()).pooler_output[0].float().numpy()


@cache
def network():
    import torch
    from transformers import AutoModel

    torch.set_num_threads(1)
    return AutoModel.from_pretrained(MODEL).bfloat16().eval()
