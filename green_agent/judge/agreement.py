"""How well the judge's verdicts agree with labels."""

from collections import Counter
from collections.abc import Iterable

_CLASSES = ("correct", "incorrect", "refusal")


def agreement(pairs: Iterable[tuple[str | None, str]]) -> str:
    """Agreement, kappa and the confusion matrix, over the pairs of a label and a verdict that is not `unscored`."""
    counts = Counter((label, verdict) for label, verdict in pairs if label and verdict != "unscored")
    total = counts.total()
    if not total:
        return "Agreement: no labelled row was scored."
    observed = sum(n for (label, verdict), n in counts.items() if label == verdict) / total
    binary = sum(n for (label, verdict), n in counts.items() if (label == "correct") == (verdict == "correct")) / total
    labels, given = (Counter[str](pair[side] for pair in counts.elements()) for side in (0, 1))
    chance = sum(labels[name] * given[name] for name in _CLASSES) / total**2
    kappa = f"{(observed - chance) / (1 - chance):.2f}" if chance < 1 else "undefined"
    lines = [
        f"Agreement on {total} labelled rows: {observed:.1%} (kappa {kappa}); on correct or not: {binary:.1%}",
        "label \\ verdict" + "".join(f"{name:>11}" for name in _CLASSES),
    ]
    table = {label: "".join(f"{n:>11}" for n in (counts.get((label, v), 0) for v in _CLASSES)) for label in _CLASSES}
    return "\n".join(lines + [f"{label:<15}{cells}" for label, cells in table.items()])
