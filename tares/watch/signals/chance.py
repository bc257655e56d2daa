"""How likely a measurement is in a healthy window, given chance and the noise that its neighbours show."""

from collections.abc import Iterable
from math import erfc, exp, hypot, lgamma, log, log1p, sqrt
from statistics import NormalDist

FALSE_ALARMS = 0.002
"""The chance that one kind of test may take of alarming on a healthy window, shared by all that it tests."""

_NOISES = {1.0: 0.88, 2.0: 0.11, 3.5: 0.009, 6.0: 0.001}
"""Multiples of a calm source's noise, and how likely each is before looking."""
_FEWEST_TO_TELL = 8
_RECOVERIES = 0.02
"""How often a fall is the end of real trouble, and says nothing about noise."""

Fall = tuple[float, float]
"""Its z, and the deviation that chance alone gives the logarithm of its change."""


def tail(z: float) -> float:
    return erfc(z / sqrt(2)) / 2


def stakes(excess: float, events: int) -> float:
    """Missing trouble in 30% of the events, or in 200 of them, costs far more than missing a small rise."""
    return min((excess / events / 0.1) ** 2 + (excess / 50) ** 2, 10)


def count_z(count: float, expected: float, known: float) -> float:
    """For a count this high, when the expectation itself rests on `known` events: a negative binomial's tail."""
    if count <= expected:
        return 0.0
    share = expected / (expected + known)
    exactly = lgamma(count + known) - lgamma(known) - lgamma(count + 1) + count * log(share) + known * log1p(-share)
    decay = share * max(1.0, (count + known) / (count + 1))
    at_least = exactly - log1p(-decay)
    return sqrt(-2 * at_least) if at_least < -700 else -NormalDist().inv_cdf(exp(min(at_least, log(0.5))))


def count_fall(count: float, expected: float, known: float) -> Fall:
    """The z is 0 for a count that did not fall, or is too small to say anything about noise."""
    if count >= expected or count + known < _FEWEST_TO_TELL:
        return 0.0, 1.0
    share, total = expected / (expected + known), count + known
    deviance = known * log(known / (total * (1 - share))) + (count and count * log(count / (total * share)))
    return sqrt(max(2 * deviance, 0.0)), 1 / sqrt(total * share * (1 - share))


class Noise:
    """Real rates wander from window to window by more than chance. Entities that fell show by how much.

    An outage only raises numbers, so however wide it is, it cannot pass for noise. A noise is the deviation of the
    logarithm of a rate's change.
    """

    def __init__(self, falls: Iterable[Fall], calm: float) -> None:
        changes = [(z * error, error) for z, error in falls if z > 0]
        evidence = {
            calm * times: log(prior) + sum(log(_density(size, hypot(error, calm * times))) for size, error in changes)
            for times, prior in _NOISES.items()
        }
        best = max(evidence.values())
        self._weights = {noise: exp(value - best) for noise, value in evidence.items()}

    def chance_of(self, z: float, ratio: float, tests: float) -> float:
        """That one of so many tests shows a rise by `ratio`, which would be `z` deviations without noise."""
        if z <= 0 or ratio <= 1:
            return 1.0
        chances = {noise: min(tests * tail(1 / hypot(1 / z, noise / log(ratio))), 1) for noise in self._weights}
        return sum(weight * chances[noise] for noise, weight in self._weights.items()) / sum(self._weights.values())


def _density(size: float, deviation: float) -> float:
    return exp(-((size / deviation) ** 2) / 2) / deviation + _RECOVERIES / 3
