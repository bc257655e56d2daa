"""A source's past, from the stored baseline and the window before, and what this look adds to the baseline."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

import msgspec
import pyarrow

from tares.catalog.model import Source, Trigger
from tares.core.time import DAY, SECOND, Window, floor_to
from tares.sources.sql import instant, literal
from tares.state.ledger import Incident
from tares.state.rollups import schema
from tares.watch.signals.cells import SOURCE, Cells, floored
from tares.watch.signals.usual import Key, summarize

_COLUMNS = "entity, pattern, measure, events, errors, total, p50, p95, p99"
_ENTITIES_KEPT = 500
_PATTERNS_KEPT = 12
_INCIDENT_LEFT_OUT = DAY
"""After that, only while it has signals: an incident that nobody closes must not starve its entity's baseline."""


def stream_of(source: Source, trigger: Trigger, slot: timedelta = SECOND) -> str:
    """Editing what is counted starts a new baseline; otherwise a new `exclude` would look like an outage."""
    key = [label for label in source.labels if label.name == trigger.key_field]
    scaled = [measure for measure in source.measures if measure.scale != 1]
    counted = [trigger.key_field, key, trigger.filters, source.errors, source.exclude, scaled, slot]
    return f"{source.name}:{hashlib.sha256(msgspec.json.encode(counted)).hexdigest()[:8]}"


class History:
    """Adds four tables to the cells'.

    `past` has the slots before the window and `covered` their seconds; `fresh` has the whole slots of this look;
    `unusual` lists the entities' slots that are left out.
    """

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
        self.usual = summarize(cells, self.start, slots)
        self.patterns = {key.pattern for key in self.usual["all"]}
        """Those of the window's patterns that some entity has on record."""

    def mark(self, periods: Iterable[tuple[str, Window]]) -> None:
        """Keep an entity's slots from counting as usual, now and in every later look."""
        span, slot = self._cells.span, self._cells.slot
        self._add({(e, t) for e, period in periods if (part := period.overlap(span)) for t in slots_of(part, slot)})

    def mark_run_up(self, entity: str, errors: float) -> None:
        """The same for the slots before the window, back to the last in which the entity had fewer errors than this."""
        calm = "SELECT max(time) FROM past WHERE entity = ? AND pattern = 0 AND measure = '' AND errors < ?"
        times = self._db.execute(f"SELECT time FROM covered WHERE time >= ({calm})", [entity, errors]).fetchall()
        self._add({(entity, time) for (time,) in times})

    def _add(self, new: set[tuple[str, datetime]]) -> None:
        if new:
            self._marked |= new
            self._db.register("marks", _marks(new))
            self._db.execute("INSERT INTO unusual FROM marks EXCEPT FROM unusual")

    def unusual_slots(self, entity: str) -> set[datetime]:
        return {time for (time,) in self._db.execute("SELECT time FROM unusual WHERE entity = ?", [entity]).fetchall()}

    def series(self, key: Key, column: str) -> dict[datetime, float]:
        """Every covered slot up to the window's end, usual or not."""
        rows = self._db.execute(
            f"""SELECT time, coalesce(max({column}) FILTER ((entity, pattern, measure) = (?, ?, ?)), 0)
                FROM (SELECT time, {_COLUMNS} FROM stored WHERE NOT unusual UNION ALL FROM fresh)
                WHERE entity IN (?, '{SOURCE}') GROUP BY time""",
            [*key, key.entity],
        )
        return dict(rows.fetchall())

    def learned(self) -> pyarrow.Table:
        """Whole slots only, so that windows which overlap give the same rows. Values are rounded to 5% to pack well."""
        self._db.register("marks", _marks(self._marked))
        sparse = self._cells.reader.sparse
        rounded = ", ".join(
            f"sign({value}) * pow(1.05, round(ln(abs({value}) + 1e-9) / ln(1.05))) AS {name}"
            for name, value in {"total": "total" if sparse else "0", "p50": "p50", "p95": "p95", "p99": "p99"}.items()
        )
        busiest = f"SELECT entity FROM fresh GROUP BY entity ORDER BY sum(events) DESC, entity LIMIT {_ENTITIES_KEPT}"
        rows = self._db.sql(
            f"""SELECT {literal(self._stream)} AS stream, * FROM (
                    SELECT false AS unusual, * REPLACE ({rounded}) FROM fresh
                    WHERE entity IN ({busiest}) OR entity = '{SOURCE}'
                    QUALIFY row_number() OVER (
                        PARTITION BY time, entity, measure ORDER BY pattern = 0 DESC, events DESC, pattern
                    ) <= {_PATTERNS_KEPT} + 1
                    UNION ALL SELECT true, time, entity, 0, '', 0, 0, 0, 0, 0, 0 FROM marks
                )"""
        ).to_arrow_table()
        return rows.select(schema().names).cast(schema())

    def _gather(self) -> None:
        """The past is the window before, which may have gained late events, and the stored slots that are older."""
        cells, slot, start = self._cells, self._cells.slot, self._cells.window.start
        times = list(slots_of(cells.span, slot))
        shares = [[_seconds(time, slot, window) for time in times] for window in (cells.span, cells.before)]
        self._db.register("slots", pyarrow.table([times, *shares], ["time", "seen", "seconds"]))
        older = f"NOT unusual AND time < {instant(cells.span.start)} AND time <= {instant(start - slot)}"
        earlier = f"FROM fresh WHERE time <= {instant(start - slot)}"
        if cells.before and floor_to(start, slot) < start:
            earlier += f" UNION ALL {self._as_slots(f'NOT now AND time >= {instant(floor_to(start, slot))}')}"
        # A slot without events still gets a row for the source, which says that it was covered.
        empty = f"SELECT time, '{SOURCE}', 0, '', 0, 0, 0, 0, 0, 0"
        self._db.execute(
            f"""CREATE TEMP TABLE fresh AS {self._as_slots("true")};
                CREATE TEMP TABLE covered AS SELECT time, {slot.total_seconds()}::DOUBLE AS seconds FROM stored
                    WHERE {older} AND entity = '{SOURCE}';
                CREATE TEMP TABLE past AS SELECT time, {_COLUMNS} FROM stored WHERE {older}
                    UNION ALL FROM ({earlier}) ANTI JOIN covered USING (time);
                INSERT INTO covered SELECT time, seconds FROM slots ANTI JOIN covered USING (time) WHERE seconds > 0;
                INSERT INTO past {empty} FROM covered ANTI JOIN past USING (time);
                INSERT INTO fresh {empty} FROM slots ANTI JOIN fresh USING (time);
                DELETE FROM fresh WHERE time IN (SELECT time FROM slots WHERE seen < {slot.total_seconds()})"""
        )

    def _as_slots(self, where: str) -> str:
        totals = self._cells.totals_sql(floored(self._cells.slot), f"NOT muted AND {where}")
        return f"SELECT period AS time, {_COLUMNS} FROM ({totals})"


def slots_of(window: Window | None, slot: timedelta) -> Iterator[datetime]:
    if window:
        first = floor_to(window.start, slot)
        yield from (first + number * slot for number in range(-((first - window.end) // slot)))


def _seconds(time: datetime, slot: timedelta, window: Window | None) -> float:
    """How much of a slot lies in the window."""
    part = window and window.overlap(Window(time, time + slot))
    return part.length.total_seconds() if part else 0.0


def _marks(marks: set[tuple[str, datetime]]) -> pyarrow.Table:
    columns = [[entity for entity, _ in marks], [time for _, time in marks]]
    return pyarrow.table(columns, schema=pyarrow.schema({"entity": "string", "time": pyarrow.timestamp("us", "UTC")}))
