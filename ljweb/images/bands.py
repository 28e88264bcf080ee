"""Per-pixel work goes through a picture in bands of rows that fit the processor's cache."""

BAND_PIXELS = 32_768


def row_bands(height: int, width: int, pixels: int = BAND_PIXELS, least_rows: int = 8) -> list[slice]:
    """Slices of nearly equal height that cover the rows, each of about `pixels` pixels."""
    count = max(1, round(height / max(least_rows, pixels / max(width, 1))))
    return [slice(height * band // count, height * (band + 1) // count) for band in range(count)]
