"""How far a measurement is from what chance and ordinary noise would give, in standard deviations."""

from collections.abc import Iterable
from math import exp, hypot, lgamma, log, log1p, sqrt
from statistics import NormalDist, fmean

FALSE_ALARMS = 0.003
"""The chance that one kind of test may take of alarming on a healthy window, shared by all that it tests."""

_NORMAL = NormalDist()
_NOISES = [step / 10 for step in range(16)]
_OUTLIER = 4.0
"""A squared deviation counts for this much at most, so that one recovery does not pass for noise."""
_CAPPED_MEAN, _CAPPED_SPREAD = 0.92, 1.13
"""Of a standard normal's square, capped in that way."""


def needed(tests: float) -> float:
    return -_NORMAL.inv_cdf(FALSE_ALARMS / max(tests, 0.1))


def count_z(count: float, expected: float, known: float) -> float:
    """For a count this high, when the expectation itself rests on `known` events: a negative binomial's tail."""
    if count <= expected:
        return 0.0
    share = expected / (expected + known)
    exactly = lgamma(count + known) - lgamma(known) - lgamma(count + 1) + count * log(share) + known * log1p(-share)
    decay = share * max(1.0, (count + known) / (count + 1))
    tail = exactly - log1p(-decay)
    return sqrt(-2 * tail) if tail < -700 else max(0.0, -_NORMAL.inv_cdf(min(exp(tail), 0.5)))


def despite_noise(z: float, ratio: float, noise: float) -> float:
    """Real rates also wander from window to window, by a factor whose logarithm has the deviation `noise`."""
    return 1 / hypot(1 / z, noise / log(ratio)) if z > 0 and ratio > 1 else 0.0


def count_fall(count: float, expected: float, known: float) -> tuple[float, float]:
    """The z and the ratio of a count below its expectation. Both are 0 for any other count."""
    if count >= expected:
        return 0.0, 0.0
    share, total = expected / (expected + known), count + known
    deviance = known * log(known / (total * (1 - share))) + (count and count * log(count / (total * share)))
    return sqrt(max(2 * deviance, 0.0)), (expected + 0.5) / (count + 0.5)


def noise_of(falls: Iterable[tuple[float, float]], least: float) -> float:
    """The noise that would explain how far entities fell. Outages only raise numbers, so they cannot inflate it."""
    falls = [fall for fall in falls if fall[0] > 0]

    def unexplained(noise: float) -> float:
        return fmean(min(despite_noise(z, ratio, noise) ** 2, _OUTLIER) for z, ratio in falls) - _CAPPED_MEAN

    if len(falls) < 3 or unexplained(least) <= _CAPPED_SPREAD / sqrt(len(falls)) / 2:
        return least
    # An estimate from few entities is as often too low as too high, and too low is the costly mistake.
    margin = 1 + 1 / sqrt(len(falls))
    return max(least, margin * next((noise for noise in _NOISES if unexplained(noise) <= 0), _NOISES[-1]))
