"""Choosing some of a suite's tasks."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol, TypeVar


class _OfAKind(Protocol):
    @property
    def kind(self) -> str: ...


T = TypeVar("T", bound=_OfAKind)


def sample(tasks: Sequence[T], count: int | None, seed: int) -> list[T]:
    """`count` tasks that mix the kinds: one of each first, then in the suite's own proportions.

    A larger sample with the same seed begins with the smaller one. No count means the whole suite, in its own order.
    """
    if count is None or count >= len(tasks):
        return list(tasks)
    generator = random.Random(seed)
    by_kind: defaultdict[str, list[T]] = defaultdict(list)
    for task in tasks:
        by_kind[task.kind].append(task)
    placed: list[tuple[float, T]] = []
    for group in by_kind.values():
        generator.shuffle(group)
        offset = generator.random()
        # Each kind is spread evenly between 0 and 1, but for its first task, which goes before them all.
        placed += [((rank + offset) / len(group) if rank else offset - 1, task) for rank, task in enumerate(group)]
    placed.sort(key=lambda entry: entry[0])
    return [task for _, task in placed[:count]]
