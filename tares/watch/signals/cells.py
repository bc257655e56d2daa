"""A source's rollups for a window and the one before, as the two tables that every signal is computed from."""

from collections.abc import Sequence
from datetime import timedelta

from tares.catalog.fields import PAUSE
from tares.catalog.model import PATTERN, Filter, Mute, Schedule
from tares.core.time import HOUR, MINUTE, Window, floor_to
from tares.sources.engine import cursor
from tares.sources.rollup import spreads_sql
from tares.sources.seam import ERRORS
from tares.sources.sql import instant, literal
from tares.watch.assessment import Count, Question, Scope
from tares.watch.signals.entities import muted_part, source_entity

SOURCE = ""
"""The entity under which all of a source's events are counted together."""
RUNGS = {f"{PAUSE}>={length}": length for length in (100 * 2**step for step in range(9))}
"""Pauses of at least these lengths are also counted, as the `events` of a measure with the rung's name."""
_SLOT = 5 * MINUTE
_BY_THE_MINUTE = 3 * HOUR


class Cells:
    """`cells` has counts and `bins` histograms, per step, entity and pattern.

    `now` is false for the window before. Pattern 0 is all of an entity's events; the other patterns are those of its
    errors or, in a sparse source, of all its events.
    """

    def __init__(self, scope: Scope, question: Question) -> None:
        self.reader, self.window, self.before = scope.reader, scope.window, scope.before
        self.lag = scope.lag
        self.source, self.label = scope.reader.source.name, question.trigger.key_field
        self.traced = PAUSE in self.reader.measures and not self.reader.source.measures
        self.unnamed = source_entity(self.source)
        self.filters = question.trigger.filters
        self.span = self.window.span(self.before or self.window)
        self.every = schedule_of(question).every
        self.slot = slot_of(question)
        known = {*self.reader.labels, self.label, PATTERN}
        self.mutes = [m for m in question.mutes if m.match.keys() <= known and muted_part(m, self.span)]
        self.step = MINUTE if self.mutes or self.window.length <= _BY_THE_MINUTE else self.slot
        self.db = cursor()
        self._parts: dict[str, list[str]] = {"cells": [], "bins": []}
        # A step that straddled the window's start would belong to both sides; without one, a single rollup will do.
        aligned = floor_to(self.window.start, self.step) == self.window.start
        for window in filter(None, [self.span] if aligned else [self.window, self.before]):
            errors = self._add(window, False, self.filters, self.reader.measures)
            if self.reader.sparse:
                self._add(window, True, self.filters, self.reader.measures)
            elif errors:
                self._add(window, True, (*self.filters, ERRORS), ())
        for table, parts in self._parts.items():
            self.db.execute(f"CREATE TEMP TABLE {table} AS {' UNION ALL '.join(parts)}")
        self.db.execute(f"INSERT INTO cells SELECT * REPLACE ('{SOURCE}' AS entity) FROM cells WHERE pattern = 0")

    def volumes(self) -> list[Count]:
        """The page's counts for the key label, which so need no rollup of their own."""
        rows = self.db.execute(
            f"""SELECT entity, sum(if(now, events, 0)), sum(if(now, 0, events)) FROM cells
                WHERE pattern = 0 AND entity NOT IN ('{SOURCE}', ?) GROUP BY entity""",
            [self.unnamed],
        )
        return [Count(*row) for row in rows.fetchall()]

    def totals_sql(self, period: str, where: str) -> str:
        """Counts, and rows with a `measure` for the histograms, for each value of the SQL expression `period`."""
        keys = "period, entity, pattern, text"
        cells, bins = (f"(SELECT {period} AS period, * FROM {table} WHERE {where})" for table in ("cells", "bins"))
        rungs = ", ".join(f"({literal(name)}, {length})" for name, length in RUNGS.items())
        stalls = f"""UNION ALL SELECT {keys}, rung, sum(count)::BIGINT, 0, 0, 0, 0, 0
            FROM {bins} JOIN (VALUES {rungs}) AS rungs (rung, length) ON high >= length
            WHERE measure = '{PAUSE}' GROUP BY ALL"""
        return f"""
            SELECT {keys}, '' AS measure, sum(events)::BIGINT AS events, sum(errors)::BIGINT AS errors,
                   0::DOUBLE AS total, 0::DOUBLE AS p50, 0::DOUBLE AS p95, 0::DOUBLE AS p99
            FROM {cells} GROUP BY ALL
            UNION ALL SELECT {keys}, measure, count, 0, sum, p50, p95, p99
            FROM ({spreads_sql(bins, f"{keys}, measure")}) {stalls * self.traced}"""

    def has_muted(self, entity: str) -> bool:
        found = self.db.execute("FROM cells WHERE muted AND entity = ? LIMIT 1", [entity]).fetchall()
        return bool(found or self.silenced(entity))

    def muted_times(self) -> list[Window]:
        """When some entity was muted whole."""
        return [part for mute in self.mutes for part in self.silenced(mute.match.get(self.label, SOURCE))]

    def silenced(self, entity: str) -> list[Window]:
        """When all of the entity was muted."""
        whole = (mute for mute in self.mutes if mute.match == {self.label: entity})
        return [part for mute in whole if (part := muted_part(mute, self.span))]

    def _add(self, window: Window, by_pattern: bool, filters: Sequence[Filter], measures: Sequence[str]) -> bool:
        """Says whether there were errors."""
        muting = [label for mute in self.mutes for label in mute.match]
        by = list(dict.fromkeys([self.label, *muting, *[PATTERN] * by_pattern]))
        rollup = self.reader.rollup(window, by, filters, measures=measures, step=self.step)
        column = {label: f"by_{position}" for position, label in enumerate(by)}
        text = f"coalesce({column[PATTERN]}, '')" if by_pattern else "''"
        now = "false" if window == self.before else f"time > {instant(self.window.start - self.step)}"
        head = f"""{now} AS now, time, coalesce(nullif(by_0, ''), {literal(self.unnamed)}) AS entity,
            {f"(md5_number_lower({text}) >> 33) + 1" if by_pattern else 0}::BIGINT AS pattern, {text} AS text,
            coalesce({" OR ".join(self._holds(mute, column) for mute in self.mutes) or "false"}, false) AS muted"""
        for table, rows in (("cells", rollup.counts), ("bins", rollup.histograms)):
            name = f"{table}_{len(self._parts[table])}"
            self.db.register(name, rows)
            self._parts[table].append(f"SELECT {head}, * EXCLUDE (time, {', '.join(column.values())}) FROM {name}")
        return bool(rollup.counts["first_error"].null_count < rollup.counts.num_rows)

    def _holds(self, mute: Mute, column: dict[str, str]) -> str:
        part = muted_part(mute, self.span) or self.span
        labels = [f"{column[label]} = {literal(value)}" for label, value in mute.match.items()]
        return f"({' AND '.join([*labels, touches(part, self.step)])})"


def schedule_of(question: Question) -> Schedule:
    condition = question.trigger.condition
    assert isinstance(condition, Schedule)
    return condition


def slot_of(question: Question) -> timedelta:
    """The baseline's grain. Only whole slots are kept, so two windows must be sure to hold one."""
    return _SLOT if schedule_of(question).every >= _SLOT else MINUTE


def floored(step: timedelta) -> str:
    micros = step // timedelta(microseconds=1)
    return f"make_timestamptz(epoch_us(time) // {micros} * {micros})"


def touches(window: Window, step: timedelta) -> str:
    """True for the rows whose step overlaps the window."""
    return f"time > {instant(window.start - step)} AND time < {instant(window.end)}"
