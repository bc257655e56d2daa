"""What is usual for each entity, from the stored baseline and the window before; and what this look adds to it."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

import msgspec
import pyarrow

from tares.catalog.model import Source, Trigger
from tares.core.time import DAY, EPOCH, HOUR, SECOND, Window, floor_to
from tares.sources.sql import instant, literal
from tares.state.ledger import Incident
from tares.watch.signals.cells import SOURCE, Cells, floored, totals_sql

Era = Literal["all", "early", "recent"]
"""`early` is the older half, which a slow ramp has not yet lifted. `recent` is the entity's last usual hour."""

FEW_EVENTS = 10
"""Added to a slot's events when taking its share of errors, so that one failure in one event is not 100%."""

_COLUMNS = "entity, pattern, measure, events, errors, total, p50, p95, p99"
_FEWEST_SLOTS_TO_HALVE = 8
_ENTITIES_KEPT = 500
_PATTERNS_KEPT = 12
_INCIDENT_LEFT_OUT = DAY
"""After that, only while it has signals: an incident that nobody closes must not starve its entity's baseline."""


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


def stream_of(source: Source, trigger: Trigger, slot: timedelta = SECOND) -> str:
    """Editing what is counted starts a new baseline; otherwise a new `exclude` would look like an outage."""
    key = [label for label in source.labels if label.name == trigger.key_field]
    scaled = [measure for measure in source.measures if measure.scale != 1]
    counted = [trigger.key_field, key, trigger.filters, source.errors, source.exclude, scaled, slot]
    return f"{source.name}:{hashlib.sha256(msgspec.json.encode(counted)).hexdigest()[:8]}"


class History:
    """Adds the tables `past` (slots before the window), `covered` (their seconds) and `unusual` to the cells'."""

    def __init__(self, cells: Cells, stream: str, stored: pyarrow.Table, incidents: Iterable[Incident]) -> None:
        self._cells, self._stream, self._db = cells, stream, cells.db
        self._db.register("rollups", stored)
        self._db.execute(f"CREATE TEMP TABLE stored AS FROM rollups WHERE stream = {literal(stream)}")
        self._db.execute("CREATE TEMP TABLE unusual AS SELECT entity, time FROM stored WHERE unusual")
        self._marked: set[tuple[str, datetime]] = set()
        muted = {mute.match.get(cells.label, SOURCE) for mute in cells.mutes}
        self.mark([(entity, part) for entity in muted for part in cells.silenced(entity)])
        self.mark([(i.entity, Window(i.onset, i.opened + _INCIDENT_LEFT_OUT)) for i in incidents if not i.closed])
        self._gather()
        [(self.start, slots)] = self._db.execute("SELECT min(time), count(*) FROM covered").fetchall()
        self.usual: dict[Era, dict[Key, Usual]] = {"all": {}, "early": {}, "recent": {}}
        if slots:
            self._summarize(halved=slots >= _FEWEST_SLOTS_TO_HALVE)
        self.patterns = {key.pattern for key in self.usual["all"]}
        """Those of the window's patterns that some entity has on record."""

    def mark(self, periods: Iterable[tuple[str, Window]]) -> None:
        """Keep an entity's slots from counting as usual, now and in every later look."""
        span, slot = self._cells.span, self._cells.slot
        new = {(e, time) for e, period in periods if (part := period.overlap(span)) for time in _slots(part, slot)}
        if new:
            self._marked |= new
            self._db.register("marks", _marks(new))
            self._db.execute("INSERT INTO unusual FROM marks EXCEPT FROM unusual")

    def unusual_slots(self, entity: str) -> set[datetime]:
        return {time for (time,) in self._db.execute("SELECT time FROM unusual WHERE entity = ?", [entity]).fetchall()}

    def series(self, key: Key, column: str) -> dict[datetime, float]:
        """Every covered slot up to the window's end, usual or not."""
        self._keep_whole_slots()
        rows = self._db.execute(
            f"""SELECT time, coalesce(max({column}) FILTER ((entity, pattern, measure) = (?, ?, ?)), 0)
                FROM (SELECT time, {_COLUMNS} FROM stored WHERE NOT unusual UNION ALL FROM whole)
                WHERE entity IN (?, '{SOURCE}') GROUP BY time""",
            [*key, key.entity],
        )
        return dict(rows.fetchall())

    def learned(self) -> pyarrow.Table:
        """Whole slots only, so that windows which overlap give the same rows. Values are rounded to 5% to pack well."""
        self._keep_whole_slots()
        self._db.register("marks", _marks(self._marked))
        sparse = self._cells.reader.sparse
        rounded = ", ".join(
            f"sign({value}) * pow(1.05, round(ln(abs({value}) + 1e-9) / ln(1.05))) AS {name}"
            for name, value in {"total": "total" if sparse else "0", "p50": "p50", "p95": "p95", "p99": "p99"}.items()
        )
        busiest = f"SELECT entity FROM whole GROUP BY entity ORDER BY sum(events) DESC, entity LIMIT {_ENTITIES_KEPT}"
        return self._db.sql(
            f"""SELECT {literal(self._stream)} AS stream, * FROM (
                    SELECT false AS unusual, * REPLACE ({rounded}) FROM whole
                    WHERE entity IN ({busiest}) AND (pattern = 0 OR events > 1 OR {sparse}) OR entity = '{SOURCE}'
                    QUALIFY row_number() OVER (
                        PARTITION BY time, entity, measure ORDER BY pattern = 0 DESC, events DESC, pattern
                    ) <= {_PATTERNS_KEPT} + 1
                    UNION ALL SELECT true, time, entity, 0, '', 0, 0, 0, 0, 0, 0 FROM marks
                )"""
        ).to_arrow_table()

    def _keep_whole_slots(self) -> None:
        cells = self._cells
        times = [time for time in _slots(cells.span, cells.slot) if _seconds(time, cells.slot, cells.span)[1]]
        self._db.execute(f"CREATE TEMP TABLE IF NOT EXISTS whole AS {self._fresh(times, 'NOT muted')}")

    def _fresh(self, times: Iterable[datetime], where: str) -> str:
        """The cells as slots. One without events still has a row for the source, which says that it was covered."""
        slots = f"SELECT unnest([{', '.join(map(instant, times))}]::TIMESTAMPTZ[]) AS time"
        return f"""
            WITH counted AS (SELECT period AS time, {_COLUMNS} FROM ({totals_sql(floored(self._cells.slot), where)}))
            FROM counted SEMI JOIN ({slots}) USING (time)
            UNION ALL SELECT time, '{SOURCE}', 0, '', 0, 0, 0, 0, 0, 0 FROM ({slots}) ANTI JOIN counted USING (time)"""

    def _gather(self) -> None:
        """The window before, which may have gained late events, and the stored slots that are older."""
        cells, slot = self._cells, self._cells.slot
        older = f"NOT unusual AND time < {instant(cells.span.start)} AND time <= {instant(cells.window.start - slot)}"
        parts = {time: _seconds(time, slot, cells.before)[0] for time in _slots(cells.before, slot)}
        self._db.execute(
            f"""CREATE TEMP TABLE covered AS
                    SELECT time, {slot.total_seconds()}::DOUBLE AS seconds FROM stored
                    WHERE {older} AND entity = '{SOURCE}';
                CREATE TEMP TABLE past AS SELECT time, {_COLUMNS} FROM stored WHERE {older}
                    UNION ALL FROM ({self._fresh(parts, "NOT now AND NOT muted")}) ANTI JOIN covered USING (time)"""
        )
        if parts:
            values = ", ".join(f"({instant(time)}, {seconds})" for time, seconds in parts.items())
            self._db.execute(
                f"INSERT INTO covered FROM (VALUES {values}) v(time, seconds) ANTI JOIN covered USING (time)"
            )

    def _summarize(self, *, halved: bool) -> None:
        end = self._cells.window.start
        middle = self.start + (end - self.start) / 2 if halved else self.start
        # No events is a sparse source's normal state. Elsewhere, an entity's history begins when it first appears.
        first = instant(self.start) if self._cells.reader.sparse else "min(time)"
        rows = self._db.execute(
            f"""WITH plain AS (
                    FROM past ANTI JOIN unusual USING (entity, time)
                    WHERE pattern = 0 OR pattern IN (SELECT pattern FROM cells WHERE now)
                ), seen AS (SELECT entity, {first} AS first, max(time) AS last FROM plain GROUP BY entity),
                eras AS (
                    SELECT entity, 'all' AS era, first AS since, {instant(end)} AS until FROM seen
                    UNION ALL SELECT entity, 'early', first, {instant(middle)} FROM seen
                    UNION ALL SELECT entity, 'recent', greatest(first, last - {_interval(HOUR)}), {instant(end)}
                    FROM seen WHERE last > {instant(end - DAY)}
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
            self.usual[era][Key(entity, pattern, measure)] = Usual(*values)


def _interval(length: timedelta) -> str:
    return f"INTERVAL {length // SECOND} SECONDS"


def _slots(window: Window | None, slot: timedelta) -> Iterator[datetime]:
    if window:
        first = floor_to(window.start, slot)
        yield from (first + number * slot for number in range(-((first - window.end) // slot)))


def _seconds(time: datetime, slot: timedelta, window: Window | None) -> tuple[float, bool]:
    """How much of a slot lies in the window, and whether that is all of it."""
    part = window and window.overlap(Window(time, time + slot))
    return (part.length.total_seconds(), part.length == slot) if part else (0.0, False)


def _marks(marks: set[tuple[str, datetime]]) -> pyarrow.Table:
    columns = [[entity for entity, _ in marks], [time for _, time in marks]]
    return pyarrow.table(columns, schema=pyarrow.schema({"entity": "string", "time": pyarrow.timestamp("us", "UTC")}))
