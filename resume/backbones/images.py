"""Scales pictures down to an API's limits. If the API did that itself, the model's coordinates would be wrong."""

import base64
import io
import math
from functools import lru_cache
from typing import NamedTuple

import PIL.Image

from resume.core.screen import Image, Size


class Limits(NamedTuple):
    long_edge: float
    short_edge: float = math.inf
    pixels: float = math.inf

    def fit(self, size: Size) -> Size:
        """The largest size of the same shape within the limits, and never larger than `size`."""
        width, height = size
        if not width or not height:
            return size
        area = math.sqrt(self.pixels / (width * height))
        scale = min(1, self.long_edge / max(size), self.short_edge / min(size), area)
        # The margin keeps an edge that should land on its limit from rounding to one pixel less.
        return max(1, int(width * scale + 1e-9)), max(1, int(height * scale + 1e-9))


CLAUDE_LIMITS = Limits(long_edge=1568, pixels=1_150_000)
"""What every Claude model takes unscaled."""


def encode(image: Image, limits: Limits) -> str:
    """The picture within the limits, as a base64 PNG."""
    size = limits.fit(image.size)
    return base64.b64encode(image.png if size == image.size else _resize(image.png, size)).decode()


@lru_cache(maxsize=64)  # Each screen is sent again in the history and to the scribe.
def _resize(png: bytes, size: Size) -> bytes:
    buffer = io.BytesIO()
    with PIL.Image.open(io.BytesIO(png)) as picture:
        picture.convert("RGB").resize(size, PIL.Image.Resampling.LANCZOS).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()
