"""Reads each source once for all that is due, and works out what each agent can and cannot be shown."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import reduce

from tares.catalog.model import Schedule, Threshold
from tares.core.errors import SourceError
from tares.core.records import SourceStatus
from tares.core.time import MINUTE, Window
from tares.sources.rollup import groups
from tares.sources.seam import Reader, Readers, Reading
from tares.state.facts import Cursor
from tares.watch.assessment import Scope
from tares.watch.due import Due
from tares.watch.windows import lag_since, owed_window, period, recent_minutes

_SHIPPING_LAG = 2 * MINUTE
"""Logs often arrive this late. Allowing for it in the first read saves a second."""
_SMALLEST_GAP = MINUTE
"""A file that starts a moment after the cursor was rotated on time and lost nothing."""


@dataclass(frozen=True)
class Part:
    """One source's share of one look. It has either a scope or an error."""

    source: str
    window: Window
    """From where the last look ended, even when the source holds only part of that: the scope has what it holds."""
    cursor: Cursor | None
    scope: Scope | None = None
    error: str | None = None
    gaps: tuple[tuple[Window, str], ...] = ()
    recent: tuple[int, ...] = ()


@dataclass(frozen=True)
class Look:
    due: Due
    parts: tuple[Part, ...]

    @property
    def scopes(self) -> tuple[Scope, ...]:
        return tuple(part.scope for part in self.parts if part.scope)

    @property
    def is_whole(self) -> bool:
        return all(part.scope for part in self.parts)

    @property
    def window(self) -> Window:
        """Over the sources that could be read, so that a dead one stretches nothing."""
        return reduce(Window.span, (part.window for part in self.parts if part.scope))


def survey(dues: Sequence[Due], readers: Readers, now: datetime) -> tuple[list[Look], list[SourceStatus]]:
    sources = list(dict.fromkeys(source for due in dues for source in due.cursors))

    def read(source: str) -> tuple[dict[str, Part], SourceStatus]:
        interested = [due for due in dues if source in due.cursors]
        try:
            return _SourceSurvey(readers[source], now).cover(interested)
        except SourceError as error:
            parts = {due.agent.name: blind_part(due, source, str(error), now) for due in interested}
            return parts, SourceStatus(name=source, error=str(error))

    with ThreadPoolExecutor(8) as pool:
        results = dict(zip(sources, pool.map(read, sources), strict=True))
    looks = [Look(due, tuple(results[source][0][due.agent.name] for source in due.cursors)) for due in dues]
    return looks, [status for _, status in results.values()]


def blind_part(due: Due, source: str, error: str, now: datetime) -> Part:
    cursor = due.cursors[source]
    return Part(source, owed_window(due.trigger.condition, cursor.until if cursor else None, now), cursor, error=error)


def _with_history(condition: Schedule | Threshold, window: Window) -> Window:
    """The window and what it is compared with; for a condition, what its first position looks back on."""
    back = window.length if isinstance(condition, Schedule) else 2 * period(condition)
    return Window(window.start - back, window.end)


class _SourceSurvey:
    def __init__(self, reader: Reader, now: datetime) -> None:
        self._reader, self._now, self._name = reader, now, reader.source.name
        self._counted: dict[datetime, tuple[int, ...]] = {}

    def cover(self, dues: Sequence[Due]) -> tuple[dict[str, Part], SourceStatus]:
        span = reduce(Window.span, map(self._likely_need, dues), recent_minutes(self._now))
        reading = self._reader.read(span)
        cursors = [due.cursors[self._name] for due in dues]
        lags = [self._lag(cursor, reading) for cursor in cursors]
        resumes = [min(c.until, c.looked - lag) if c else None for c, lag in zip(cursors, lags, strict=True)]
        conditions = [due.trigger.condition for due in dues]
        windows = [owed_window(c, resume, self._now) for c, resume in zip(conditions, resumes, strict=True)]
        needed = reduce(Window.span, map(_with_history, conditions, windows), span)
        if needed != span and not reading.cut_short:
            reading = self._reader.read(needed)
        parts = {
            due.agent.name: self._part(due, window, lag, reading)
            for due, window, lag in zip(dues, windows, lags, strict=True)
        }
        watched = reduce(Window.span, (part.scope.window for part in parts.values() if part.scope))
        events = sum(group.events for group in groups(self._reader.rollup(watched)))
        status = SourceStatus(
            name=self._name,
            events=events,
            unparsed=reading.unparsed,
            example=reading.example,
            newest=reading.newest,
            sparse=self._reader.sparse,
        )
        return parts, status

    def _likely_need(self, due: Due) -> Window:
        condition, cursor = due.trigger.condition, due.cursors[self._name]
        if cursor is None:
            return _with_history(condition, owed_window(condition, None, self._now))
        need = _with_history(condition, owed_window(condition, cursor.until - _SHIPPING_LAG, self._now))
        return need.span(recent_minutes(cursor.looked)) if cursor.looked > need.start else need

    def _lag(self, cursor: Cursor | None, reading: Reading) -> timedelta:
        if cursor is None or not cursor.recent or cursor.looked <= reading.held_from:
            return timedelta()
        return lag_since(cursor, self._recent(cursor.looked))

    def _recent(self, looked: datetime) -> tuple[int, ...]:
        if looked not in self._counted:
            window = recent_minutes(looked)
            counts = [0] * -(-window.length // MINUTE)
            for group in groups(self._reader.rollup(window), per_step=True):
                counts[(group.time - window.start) // MINUTE] = group.events
            self._counted[looked] = tuple(counts)
        return self._counted[looked]

    def _part(self, due: Due, owed: Window, lag: timedelta, reading: Reading) -> Part:
        cursor = due.cursors[self._name]
        held = Window(reading.held_from, self._now)
        # A source that holds nothing at all was still read, and its silence is for the signals to judge.
        window = owed.overlap(held) or owed
        history = _with_history(due.trigger.condition, window)
        scope = Scope(self._reader, window, Window(history.start, window.start).overlap(held), lag)
        gaps = []
        if cursor and cursor.until < owed.start:
            gaps.append((Window(cursor.until, owed.start), "more than 24 hours old when a tick next read it"))
        lost = cursor and Window(cursor.looked, window.start).overlap(owed)
        if lost and lost.length >= _SMALLEST_GAP:
            gaps.append((lost, reading.cut_short or "the source no longer holds these events"))
        return Part(self._name, owed, cursor, scope, gaps=tuple(gaps), recent=self._recent(self._now))
