"""When two figures are the same answer."""

from agent_kit.figures import Figure

_CARRIED_ROUNDING = 0.02
"""A computed ratio may be out by one in its last digit, from rounded inputs, if that is under this share of it."""
_NEGLIGIBLE = 0.0005
"""A computed ratio of four or more digits may be out by this share, as 93.88 days is from 93.86."""
_COARSEST_ROUNDING = 0.03


def agrees(answer: Figure, reference: Figure) -> bool:
    """Whether the sizes agree, at the reference's precision or at a sensible rounding of it. Signs are ignored."""
    answer, reference = _size(answer), _size(reference)
    if reference.is_rounding_of(answer.value):
        return True
    error = abs(answer.value - reference.value)
    if reference.unit != "money" and reference.precision < 1 and answer.precision <= reference.precision:
        carried = min(reference.precision * 1.000001, reference.value * _CARRIED_ROUNDING)
        return error <= max(carried, reference.value * _NEGLIGIBLE)
    step = _rounding_step(answer)
    has_two_digits = answer.value >= 9.999 * step
    return has_two_digits and error <= min(step * 0.500001, reference.value * _COARSEST_ROUNDING)


def readings(answer: Figure, reference: Figure, scale: float | None) -> list[Figure]:
    """What `answer` may mean in the reference's unit, given the `scale` that the question or the answer states."""
    if answer.currency and reference.currency and answer.currency != reference.currency:
        return []
    if answer.unit == "percent":
        if reference.unit == "percent":
            return [answer]
        return [] if reference.unit == "money" else [answer.times(0.01)]
    if reference.unit == "percent":
        bare = answer.unit == "plain" and answer.scale == 1
        return [answer, answer.times(100), answer.times(reference.scale)] if bare else []
    return [answer, answer.times(scale)] if scale and answer.scale == 1 else [answer]


def _size(figure: Figure) -> Figure:
    return figure.times(-1) if figure.value < 0 else figure


def _rounding_step(figure: Figure) -> float:
    """`391,000,000,000` is rounded to billions, though it is written to the dollar."""
    digits = str(round(figure.value / figure.precision))
    zeros = len(digits) - len(digits.rstrip("0"))
    return (
        figure.precision * 10.0 ** min(zeros, max(len(digits) - 3, zeros // 3 * 3)) if zeros >= 2 else figure.precision
    )
