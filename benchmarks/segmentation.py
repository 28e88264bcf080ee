"""Segment mosaics of Brodatz plates beside scikit-image's trainable segmentation. Prints Markdown tables.

Settings were chosen on the odd-numbered plates (--tuning). The figures to report come from the even ones.
"""

import argparse
import resource
import time
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.feature import multiscale_basic_features
from skimage.future import fit_segmenter
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

import ljweb
from ljweb.images.picture import as_picture
from ljweb.jobs import finish
from ljweb.segmentation import example, learn
from ljweb.segmentation.features import measure, span_of
from ljweb.segmentation.scribbles import drawn, marked_pixels

SIDE = 512
CENTRES = np.array([(0.5, 0.5), (0.17, 0.17), (0.17, 0.83), (0.83, 0.17), (0.83, 0.83)])
MARKED = 0.036  # the last stroke of each class overshoots this, to about 4 %
SMOOTHING = (0, 8, 16)


def mosaic(archive, plates, seed):
    """Five plates at one mean and contrast, with curved borders; strokes; and the true labels."""
    rng = np.random.default_rng(seed)
    chosen = rng.choice(plates, len(CENTRES), replace=False)
    y, x = np.mgrid[:SIDE, :SIDE] / SIDE
    phases = rng.uniform(0, 2 * np.pi, 3)
    x, y = x + 0.04 * np.sin(9 * y + phases[0]), y + 0.04 * np.sin(9 * x + phases[1])
    centres = CENTRES + rng.uniform(-0.06, 0.06, CENTRES.shape)
    truth = 1 + np.argmin([np.hypot(y - row, x - column) for row, column in centres], axis=0)
    image, scribbles = np.zeros(truth.shape), np.zeros_like(truth)
    for value, plate in enumerate(chosen, 1):
        region = truth == value
        texture = ljweb.read_image(archive.read(f"brodatz/D{plate}.gif"))[:SIDE, :SIDE][region]
        image[region] = 128 + 40 * (texture - texture.mean()) / texture.std()
        scribbles[zigzag(region, rng)] = value
    return image.clip(0, 255).round().astype(np.uint8), scribbles, truth


def zigzag(region, rng):
    """A stroke 7 pixels wide between random points well inside the region."""
    deep = np.argwhere(ndimage.distance_transform_edt(region) > 25)
    points = [(x, y) for y, x in deep[rng.choice(len(deep), 40)].tolist()]
    for count in range(2, len(points)):
        sheet = Image.new("1", region.shape)
        ImageDraw.Draw(sheet).line(points[:count], 1, 7)
        stroke = np.asarray(sheet) & region
        if stroke.mean() > MARKED / len(CENTRES):
            break
    return stroke


def peer(image, scribbles):
    """Class probabilities, with the settings of scikit-image's example of trainable segmentation."""
    features = multiscale_basic_features(image, edges=False, sigma_min=1, sigma_max=16)
    forest = RandomForestClassifier(50, max_depth=10, max_samples=0.05, random_state=0)
    fit_segmenter(scribbles, features, forest)
    return forest.predict_proba(features.reshape(image.size, -1)).reshape(*image.shape, -1)


def timed(call, *arguments):
    start = time.process_time()
    return call(*arguments), time.process_time() - start


def smoothed(probabilities, sigma):
    return 1 + ndimage.gaussian_filter(probabilities, (sigma, sigma, 0)).argmax(axis=2)


def compare(archive, plates, count):
    runs, marked = {}, []
    for seed in range(count):
        image, scribbles, truth = mosaic(archive, plates, seed)
        marked.append(np.mean(scribbles > 0))
        found = {"ljweb": timed(lambda *inputs: ljweb.segment(*inputs).labels, image, scribbles)}
        probabilities, seconds = timed(peer, image, scribbles)
        for sigma in SMOOTHING:
            labels, more = timed(smoothed, probabilities, sigma)
            found[f"scikit-image, smoothed with σ = {sigma}" if sigma else "scikit-image"] = (
                labels,
                seconds + more,
            )
        for name, (labels, seconds) in found.items():
            runs.setdefault(name, []).append((100 * np.mean(labels != truth), seconds))
    print(f"{count} mosaics, with strokes on {100 * np.mean(marked):.1f} % of the pixels.\n")
    print("| method | wrong pixels, mean | median | worst | seconds | time over ours |\n|" + "---|" * 6)
    ours = np.mean(runs["ljweb"], axis=0)[1]
    for name, rows in runs.items():
        wrong, seconds = np.transpose(rows)
        errors = " | ".join(f"{summary(wrong):.2f} %" for summary in (np.mean, np.median, np.max))
        print(f"| {name} | {errors} | {seconds.mean():.2f} | {seconds.mean() / ours:.1f}× |")


def scale():
    """The page's example, repeated up to 24 megapixels."""
    print(
        "\n| colour picture | measuring, s | a new stroke, s | the full map, s | peak memory |\n|"
        + "---|" * 5
    )
    for copies in (1, 3, 9):
        picture = as_picture(np.tile(example.mosaic()[0], (copies, copies, 1)))
        marks = marked_pixels(drawn(example.LINES, picture.shape), picture)
        features, measuring = timed(finish, measure(picture, span_of(picture)))
        learn([features], [marks])
        (result,), stroke = timed(learn, [features], [marks])
        stroke += timed(getattr, result.preview(720), "labels")[1]
        mapping = timed(getattr, result, "labels")[1]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts in KiB
        size = "{1} × {0}".format(*picture.shape)
        print(f"| {size} | {measuring:.2f} | {stroke:.2f} | {mapping:.2f} | {peak:.2f} GiB |")
        del features, result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds brodatz.zip")
    parser.add_argument("--mosaics", type=int, default=100)
    parser.add_argument("--tuning", action="store_true", help="use the odd-numbered plates")
    options = parser.parse_args()
    with threadpool_limits(1), zipfile.ZipFile(options.data / "brodatz.zip") as brodatz:
        compare(brodatz, np.arange(1 if options.tuning else 2, 113, 2), options.mosaics)
        scale()
