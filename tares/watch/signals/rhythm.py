"""How evenly an entity logs. Its totals cannot tell a steady service from one that is busy now and then."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from math import exp, lgamma
from statistics import median

from tares.core.time import floor_to
from tares.watch.signals.frame import Frame
from tares.watch.signals.history import slots_of
from tares.watch.signals.usual import Key

_TOGETHER = 4
"""With fewer events in a step, empty steps are what chance gives anyway."""
_IDLE = 0.15
"""A step with less than this share of the typical one's events was all but empty."""


@dataclass(frozen=True)
class Rhythm:
    step: timedelta
    counts: list[float]
    """Events in each usual step, oldest first."""

    def chance_of_pause(self, length: timedelta) -> float:
        """That so many steps in a row are empty, going by the share that were; 0 if its events come one by one."""
        typical = median([count for count in self.counts if count] or [0])
        idle = [count < _IDLE * typical for count in self.counts]
        steps, empty, run = len(idle), sum(idle), length / self.step
        if not empty or typical < _TOGETHER:
            return 0.0
        pauses = sum(is_idle for is_idle, _ in groupby(idle))
        if empty < 2 * pauses:
            return _in_a_row(run, empty, steps)
        # Empty steps come in runs, as between visits: a pause must begin, and then go on.
        return pauses / (steps - empty + 1) * _in_a_row(max(run - 1, 0), empty - pauses + 1, empty + 2)

    def before_falling_to(self, per_second: float) -> "Rhythm":
        """Less the last steps that were already that low, and the one in which the fall may have begun."""
        low = per_second * self.step.total_seconds()
        last_high = max((position for position, count in enumerate(self.counts) if count > low), default=0)
        return Rhythm(self.step, self.counts[:last_high])

    def lull(self) -> float:
        """Events a second in its quiet steps."""
        return sorted(self.counts)[len(self.counts) // 10] / self.step.total_seconds()


def _in_a_row(times: float, seen: int, tries: int) -> float:
    """The chance of that, for something whose probability is known only from so many tries."""
    return exp(lgamma(seen + times) - lgamma(seen) - lgamma(tries + times) + lgamma(tries))


def rhythms(frame: Frame, entity: str, until: datetime, reach: timedelta) -> list[Rhythm]:
    """Its last usual steps before `until`, at two grains: this look's, and the baseline's."""
    cells, history = frame.cells, frame.history
    rows = cells.db.execute("SELECT time, sum(events) FROM cells WHERE entity = ? AND pattern = 0 GROUP BY 1", [entity])
    seen = dict(rows.fetchall())
    steps = {time: seen.get(time, 0) for time in slots_of(cells.span, cells.step) if time >= cells.span.start}
    first, unusual = frame.first_seen(entity), history.unusual_slots(entity)

    def rhythm(series: dict[datetime, float], step: timedelta) -> Rhythm:
        times = sorted(t for t in series if first <= t <= until - step and floor_to(t, cells.slot) not in unusual)
        return Rhythm(step, [series[time] for time in times[-(reach // step) :]])

    return [rhythm(steps, cells.step), rhythm(history.series(Key(entity), "events"), cells.slot)]
