"""What is usual for each entity, and for each of its patterns and measures."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from tares.core.time import DAY, EPOCH
from tares.sources.sql import instant
from tares.watch.signals.cells import SOURCE, Cells

Era = Literal["all", "early", "recent"]
"""`early` is the older half, which a slow ramp has not yet lifted. `recent` is the entity's last usual hour.

That lapses after a day, so that a retired service is let go; a whole source's does not, since its silence is blindness.
"""

FEW_EVENTS = 10
"""Added to a slot's events when taking its share of errors, so that one failure in one event is not 100%."""

_FEWEST_SLOTS_TO_HALVE = 8


class Key(NamedTuple):
    entity: str
    pattern: int = 0
    measure: str = ""


@dataclass(frozen=True)
class Usual:
    seconds: float
    since: datetime = EPOCH
    events: int = 0
    errors: int = 0
    total: float = 0.0
    p50: float = 0.0
    p95: float = 0.0
    p99: float = 0.0
    peak_events: float = 0.0
    """This and the other peaks are what a single slot reaches now and then."""
    peak_errors: float = 0.0
    peak_share: float = 0.0
    peak_total: float = 0.0
    peak_p50: float = 0.0
    peak_p95: float = 0.0


def summarize(cells: Cells, start: datetime, slots: int) -> dict[Era, dict[Key, Usual]]:
    """Of the tables that History made, which cover so many slots from `start`."""
    usual: dict[Era, dict[Key, Usual]] = {"all": {}, "early": {}, "recent": {}}
    if not slots:
        return usual
    end = cells.window.start
    middle = start + (end - start) / 2 if slots >= _FEWEST_SLOTS_TO_HALVE else start
    # No events is a sparse source's normal state. Elsewhere, an entity's history begins when it first appears.
    first = instant(start) if cells.reader.sparse else "min(time)"
    rows = cells.db.execute(
        f"""WITH plain AS (
                FROM past ANTI JOIN unusual USING (entity, time)
                WHERE pattern = 0 OR pattern IN (SELECT pattern FROM cells WHERE now)
            ), seen AS (SELECT entity, {first} AS first, max(time) AS last FROM plain GROUP BY entity),
            eras AS (
                SELECT entity, 'all' AS era, first AS since, {instant(end)} AS until FROM seen
                UNION ALL SELECT entity, 'early', first, {instant(middle)} FROM seen
                UNION ALL SELECT entity, 'recent', greatest(first, last - INTERVAL 1 HOUR), {instant(end)}
                FROM seen WHERE last > {instant(end - DAY)} OR entity = '{SOURCE}'
            ), watched AS (
                SELECT since, until, sum(seconds) AS seconds
                FROM (SELECT DISTINCT since, until FROM eras) JOIN covered ON time >= since AND time < until
                GROUP BY ALL
            ), left_out AS (
                SELECT entity, era, sum(seconds) AS lost
                FROM unusual JOIN covered USING (time) JOIN eras USING (entity)
                WHERE time >= since AND time < until GROUP BY ALL
            )
            SELECT era, entity, pattern, measure, any_value(seconds - coalesce(lost, 0)), min(time),
                sum(events), sum(errors), sum(total),
                coalesce(median(p50), 0), quantile_cont(p95, 0.75), quantile_cont(p99, 0.75),
                quantile_disc(events, 0.99), quantile_disc(errors, 0.99),
                quantile_disc(errors / (events + {FEW_EVENTS}), 0.99),
                quantile_disc(total, 0.99), quantile_cont(p50, 0.9), quantile_cont(p95, 0.9)
            FROM plain JOIN eras USING (entity) JOIN watched USING (since, until)
            LEFT JOIN left_out USING (entity, era)
            WHERE time >= since AND time < until GROUP BY era, entity, pattern, measure"""
    )
    for era, entity, pattern, measure, *values in rows.fetchall():
        usual[era][Key(entity, pattern, measure)] = Usual(*values)
    return usual
