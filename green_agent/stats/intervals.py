"""Confidence intervals for a share."""

import math

_Z = 1.959964  # 95%


def wilson(share: float, size: float) -> tuple[float, float]:
    """The 95% Wilson interval of a share observed in `size` independent trials."""
    if size <= 0:
        return 0.0, 1.0
    weight = _Z * _Z / size
    centre = (share + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * share * (1 - share) + weight * weight / 4) / (1 + weight)
    return max(0.0, min(share, centre - margin)), min(1.0, max(share, centre + margin))
