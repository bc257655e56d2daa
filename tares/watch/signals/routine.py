"""What comes every hour or every day, and passes by itself, is a job and no incident."""

from collections.abc import Callable
from datetime import datetime, timedelta
from math import sqrt

from tares.core.time import DAY, HOUR, Window
from tares.watch.signals.frame import Hit
from tares.watch.signals.history import slots_of

_PERIODS = (HOUR, DAY)
_PERIODS_BACK = 3
_REPEATS = 2
_CALM_SHARE = 0.25


def is_routine(hit: Hit, series: dict[datetime, float], slot: timedelta, window: Window) -> bool:
    """Two of the last three periods had at least half as much at the same time, and were calm in between."""
    span = hit.window.overlap(window) or hit.window
    slots = max(span.length / slot, 1.0)
    as_bad, is_calm = _judges(hit, slots)

    def values(part: Window) -> list[float]:
        return [series[time] for time in slots_of(part, slot) if time in series]

    def repeats(period: timedelta, back: int) -> bool:
        start, end = span.start - back * period, span.end - back * period
        then, between = values(Window(start - slot, end + slot)), values(Window(end, start + period))
        fewest_calm = 1 if hit.kind == "silent" else _CALM_SHARE * period / slot
        return bool(then) and as_bad(then) and sum(map(is_calm, between)) >= fewest_calm

    return any(
        sum(repeats(period, back) for back in range(1, _PERIODS_BACK + 1)) >= _REPEATS
        for period in _PERIODS
        if span.length < period
    )


def _judges(hit: Hit, slots: float) -> tuple[Callable[[list[float]], bool], Callable[[float], bool]]:
    """Whether some slots are together as bad as the hit, and whether a single one is calm."""
    rise = hit.now - hit.usual
    if hit.kind == "silent":
        trickle = 2 * hit.now / slots
        return lambda then: sum(value <= trickle for value in then) >= slots, lambda value: value > trickle
    if hit.slow_from is not None:
        bar = max(hit.now / 2, sqrt(abs(hit.now * hit.usual)))
        return lambda then: max(then) >= bar, lambda value: value < (hit.usual + bar) / 2
    usual = hit.usual / slots
    return lambda then: sum(then) - usual * len(then) >= rise / 2, lambda value: value < usual + rise / slots / 4
