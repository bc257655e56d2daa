"""The rollups behind a condition, merged across its sources and cut down to what the sliding window needs."""

from collections.abc import Sequence
from datetime import timedelta

from tares.catalog.model import Mute, Threshold, Trigger
from tares.core.time import Window
from tares.sources.engine import cursor
from tares.sources.rollup import spreads_sql
from tares.watch.assessment import Scope
from tares.watch.sliding import Cell

_MOST_STEPS = 20_000
_STEPS = [timedelta(seconds=seconds) for seconds in (1, 5, 30, 300, 3600, 86400)]


class Cells:
    def __init__(self, trigger: Trigger, condition: Threshold, scopes: Sequence[Scope], mutes: Sequence[Mute]) -> None:
        self._condition, self._db = condition, cursor()
        by = list(dict.fromkeys([trigger.key_field, *(label for mute in mutes for label in mute.match)]))
        measures = [condition.field] if condition.field and condition.aggregate != "count" else []
        earliest = min(scope.window.start for scope in scopes) - 2 * condition.window
        window = Window(earliest, scopes[0].window.end)
        step = next((step for step in _STEPS if window.length / step <= _MOST_STEPS), _STEPS[-1])
        selects = []
        for number, scope in enumerate(scopes):
            rollup = scope.reader.rollup(window, by, trigger.filters, measures=measures, step=step)
            self._db.register(f"part_{number}", rollup.histograms if measures else rollup.counts)
            columns = "*" if measures else "*, 0 AS bucket, events AS count, 0.0 AS total, 0.0 AS low, 0.0 AS high"
            selects.append(f"SELECT {columns} FROM part_{number}")
        muted, values = _muted_sql(mutes, by)
        self._db.execute(
            f"""CREATE TEMP TABLE cells AS
                SELECT by_0 AS entity, time, bucket, count, total, low, high, coalesce({muted}, false) AS muted
                FROM ({" UNION ALL BY NAME ".join(selects)}) WHERE by_0 IS NOT NULL""",
            values,
        )

    def by_entity(self, *, with_muted: bool = False) -> dict[str, list[Cell]]:
        rows = self._db.execute(
            """SELECT entity, CAST(epoch(time) AS BIGINT) AS second, sum(count), CAST(sum(total) AS DOUBLE),
                      sum(if(least(greatest(total / count, low), high) < $number, count, 0)),
                      sum(if(least(greatest(total / count, low), high) <= $number, count, 0))
               FROM cells WHERE $with_muted OR NOT muted GROUP BY ALL ORDER BY entity, second""",
            {"number": self._condition.value, "with_muted": with_muted},
        ).fetchall()
        cells: dict[str, list[Cell]] = {}
        for entity, *numbers in rows:
            cells.setdefault(entity, []).append(Cell(*numbers))
        return cells

    def value(self, entity: str, window: Window, *, with_muted: bool) -> float:
        """The condition's aggregate over one window."""
        chosen = "(FROM cells WHERE entity = ? AND time >= ? AND time < ? AND (? OR NOT muted))"
        column = "sum / count" if self._condition.aggregate == "avg" else self._condition.aggregate
        query = f"SELECT {column} FROM ({spreads_sql(chosen, 'entity')})"
        row = self._db.execute(query, [entity, window.start, window.end, with_muted]).fetchone()
        return float(row[0]) if row else 0.0


def _muted_sql(mutes: Sequence[Mute], by: list[str]) -> tuple[str, list[object]]:
    clauses, values = ["false"], list[object]()
    for mute in mutes:
        tests: list[tuple[str, object]] = [(f"by_{by.index(label)} = ?", value) for label, value in mute.match.items()]
        tests += [(test, edge) for test, edge in (("time >= ?", mute.start), ("time < ?", mute.until)) if edge]
        clauses.append(" AND ".join(test for test, _ in tests) or "true")
        values += [value for _, value in tests]
    return " OR ".join(f"({clause})" for clause in clauses), values
