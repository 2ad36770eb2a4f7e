"""Open an image as an upright RGB picture."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, ImageStat

from robust_sgd.common.errors import UserError
from robust_sgd.inputs.files import Picture

MOST_ELONGATION, NEARLY_WHITE = 4, 230


def opened(picture: Picture, side: int) -> Image.Image:
    """Return the picture upright, in RGB, and with a shorter side of at most `side` pixels."""
    try:
        image = upright(picture, side) if isinstance(picture, Path) else Image.fromarray(picture)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UserError(f"{picture} cannot be read as an image: {error}") from error
    if image.mode.startswith(("I", "F")):  # converting would clip all levels above 255
        levels = np.asarray(image, np.float32)
        image = Image.fromarray(np.uint8(levels.clip(0) * (255 / max(levels.max(), 1e-9))))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        lightness = ImageStat.Stat(image.convert("L"), image.getchannel("A"))
        ground = "black" if lightness.sum[0] > NEARLY_WHITE * lightness.count[0] else "white"
        image = Image.alpha_composite(Image.new("RGBA", image.size, ground), image)
    # A thin strip is squeezed, since a model would enlarge it to a huge length.
    shorter = min(image.size)
    size: Any = [min(each, MOST_ELONGATION * shorter) for each in image.size]
    size = [round(each * min(1, side / shorter)) for each in size]
    return image.convert("RGB").resize(size, reducing_gap=3)


def upright(path: Path, side: int) -> Image.Image:
    with Image.open(path, formats=["JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF"]) as image:
        image.draft(None, (side, side))  # a JPEG decodes several times faster at a reduced size
        return ImageOps.exif_transpose(image)
