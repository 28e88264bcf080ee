"""The worked comparison that a visitor reads while Python starts, computed when the site is built."""

from ljweb.derivatives import PLANE_NAMES, jet
from ljweb.descriptors import DESCRIPTORS
from ljweb.images.display import data_url, displayable, plane_image
from ljweb.images.distortions import Noise
from ljweb.images.picture import Picture
from ljweb.images.samples import halves, sample_title
from ljweb.learning.model import load_model

SAMPLE, SIDE, SNR = "paving_1", 96, 15


def worked_comparison() -> str:
    _, unseen = halves(SAMPLE)
    patch = Noise(SNR).add(unseen.window(0, 0, SIDE, SIDE), 0)
    return (
        "<p>A <b>local jet</b> is a picture, slightly smoothed, with its first and second derivatives. "
        f"Here is a patch of <b>{sample_title(SAMPLE)}</b> with {SNR} dB noise added. "
        f"Which descriptors still know it?</p>{_pictures(patch)}{_verdicts(patch)}"
    )


def _pictures(patch: Picture) -> str:
    planes = "".join(
        f'<img alt="Jet plane {name}" src="{data_url(plane_image(plane, signed=order > 0))}">'
        for order, (name, plane) in enumerate(zip(PLANE_NAMES, jet(patch), strict=True))
    )
    original = f'<img alt="The noisy patch" src="{data_url(displayable(patch), "png")}">'
    return (
        f'<div class="pair"><figure><figcaption>Original</figcaption>{original}</figure>'
        f'<figure><figcaption>Its local jet</figcaption><div class="planes">{planes}</div></figure></div>'
    )


def _verdicts(patch: Picture) -> str:
    model = load_model("gallery")
    verdicts = model.verdicts(patch)

    def cell(head: str) -> str:
        label = verdicts[head].label
        usual = model.facts["held_out"][head]["noise"][str(SNR)]
        mark = "<td>✓" if label == SAMPLE else '<td class="wrong">✗'
        return f'{mark} {sample_title(label)} <span class="small">{100 * usual:.0f}&nbsp;%</span></td>'

    rows = "".join(
        f"<tr><th>{DESCRIPTORS[name].title}</th>{cell(name)}{cell(f'jet-{name}')}</tr>"
        for name in verdicts
        if f"jet-{name}" in verdicts
    )
    return (
        f"<table><tr><td></td><th>On the original</th><th>On the jet</th></tr>{rows}</table>"
        f'<p class="small">Percentages: how often each is right about unseen patches of {len(model.classes)} '
        "textures at this noise.</p>"
    )
