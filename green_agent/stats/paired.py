"""The statistics of a paired difference between two agents."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

from green_agent.stats.intervals import Z, effective_clusters, student

_POWER = 0.841621  # 80%
_GRAIN = math.lcm(*range(1, 23))  # shares of a few epochs become whole numbers
_MAX_EXACT_STEPS = 200_000


class Difference(NamedTuple):
    mean: float
    interval: tuple[float, float]
    p_value: float
    detectable_gap: float


def paired_difference(differences: Sequence[float], clusters: Sequence[int]) -> Difference:
    """`differences` has one number from -1 to 1 for each task, and `clusters` that task's cluster."""
    totals: dict[int, float] = defaultdict(float)
    sizes: dict[int, int] = defaultdict(int)
    for difference, cluster in zip(differences, clusters, strict=True):
        totals[cluster] += difference
        sizes[cluster] += 1
    tasks, count = len(differences), effective_clusters(sizes.values())
    mean = sum(differences) / tasks
    spread = sum((totals[cluster] - mean * size) ** 2 for cluster, size in sizes.items())
    # Half a flip each way is added, as Agresti and Min do, so that agents which never differ still get a width.
    pretend = min(1, max(map(abs, differences)) or 1)
    error = math.sqrt(spread * count / max(count - 1, 1) + pretend**2) / (tasks + 1)
    critical, centre = student(count - 1), mean * tasks / (tasks + 1)
    # An agent that is better by some gap flips at least that share of tasks, which sets a floor on the noise.
    gap = max((critical + _POWER) * error, (Z + _POWER) ** 2 / tasks)
    interval = max(-1, min(mean, centre - critical * error)), min(1, max(mean, centre + critical * error))
    return Difference(mean, interval, _sign_flip_test([*totals.values()]), min(1, gap))


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values, adjusted for how many were looked at."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[at] = highest = max(highest, min(1, (len(p_values) - rank) * p_values[at]))
    return adjusted


def _sign_flip_test(totals: Sequence[float]) -> float:
    """The chance of a total this far from zero if each cluster were as likely to favour either agent."""
    sizes = [size for total in totals if (size := round(abs(total) * _GRAIN))]
    observed, slack = abs(sum(totals)) * _GRAIN, len(sizes) + 1
    chances, steps = {0: 1.0}, 0
    for size, count in Counter(sizes).items():
        if (steps := steps + len(chances) * (count + 1)) > _MAX_EXACT_STEPS:
            return 2 * NormalDist(0, math.hypot(*sizes)).cdf(-observed)
        following: dict[int, float] = defaultdict(float)
        for heads in range(count + 1):
            shift, odds = size * (2 * heads - count), _coin_chance(heads, count)
            for total, chance in chances.items():
                following[total + shift] += chance * odds
        chances = following
    return min(1, round(sum(chance for total, chance in chances.items() if abs(total) >= observed - slack), 12))


def _coin_chance(heads: int, tosses: int) -> float:
    ways = math.lgamma(tosses + 1) - math.lgamma(heads + 1) - math.lgamma(tosses - heads + 1)
    return math.exp(ways - tosses * math.log(2))
