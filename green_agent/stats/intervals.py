"""95% intervals for a share, when trials may come in clusters."""

import math
from collections.abc import Collection, Sequence
from typing import Protocol

Z = 1.959964
MIN_COMPANIES = 8
"""With fewer, the spread between companies cannot be estimated, and an interval speaks only of these companies."""


class _OfACompany(Protocol):
    @property
    def company(self) -> str | None: ...


def wilson(share: float, size: float) -> tuple[float, float]:
    """The 95% Wilson interval of a share observed in `size` independent trials."""
    if size <= 0:
        return 0.0, 1.0
    weight = Z * Z / size
    centre = (share + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * share * (1 - share) + weight * weight / 4) / (1 + weight)
    return max(0.0, min(share, centre - margin)), min(1.0, max(share, centre + margin))


def clusters_of(tasks: Sequence[_OfACompany]) -> list[int]:
    """Each task's cluster: its company's, or one of its own."""
    numbers: dict[str | int, int] = {}
    names = ((task.company or "").strip().casefold() or at for at, task in enumerate(tasks))
    clusters = [numbers.setdefault(name, len(numbers)) for name in names]
    return clusters if len(numbers) >= MIN_COMPANIES else list(range(len(tasks)))


def clustered_wilson(clusters: Collection[tuple[int, int]], tasks: int) -> tuple[float, float]:
    """Wilson's interval at the effective number of trials. Each cluster is its successes and its trials."""
    trials = sum(size for _, size in clusters)
    if not trials:
        return wilson(0, 0)
    share = sum(successes for successes, _ in clusters) / trials
    if share in (0, 1) or len(clusters) == 1:  # no spread from which to tell how alike a cluster's trials are
        return wilson(share, tasks)
    fewest = effective_clusters([size for _, size in clusters])
    spread = sum((successes - share * size) ** 2 for successes, size in clusters) / trials**2
    variance = spread * fewest / (fewest - 1) * (student(fewest - 1) / Z) ** 2
    size = share * (1 - share) / variance if variance else trials
    return wilson(share, min(trials, max(fewest, size)))


def effective_clusters(sizes: Collection[int]) -> float:
    """Kish's count: how many clusters of equal size these are worth."""
    return sum(sizes) ** 2 / sum(size * size for size in sizes)


def student(freedom: float) -> float:
    """The 97.5th percentile of Student's t, by Fisher's expansion: within 1% from 2 degrees of freedom up."""
    terms = (Z, 2.372271, 2.822499, 2.555850, 1.589534)
    return sum(term / max(freedom, 1) ** power for power, term in enumerate(terms))
