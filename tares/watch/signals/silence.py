"""An entity, or a whole source, that has gone silent."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby
from math import log10, sqrt

from tares.core.time import HOUR, MINUTE, Window
from tares.sources.sql import instant
from tares.watch.signals.cells import SOURCE
from tares.watch.signals.chance import FALSE_ALARMS, count_z
from tares.watch.signals.drops import drop_hits
from tares.watch.signals.frame import Frame, Hit, Trial, beyond_chance
from tares.watch.signals.rhythm import rhythms
from tares.watch.signals.usual import Key
from tares.watch.signals.volume import CALM, falls_in, growth_in, is_settled, last_active, was_replaced
from tares.watch.signals.words import lasting, number

WHOLE_SOURCE = "the whole source"
"""The subject of a silence that all entities share."""

_LONGEST_WAIT = 30 * MINUTE
_NEARLY = 0.85
_OVERTAKEN = 0.45
_RESTART = 4 * MINUTE
"""A service that has been away for less may be restarting."""
_PAUSES_OF = 3 * HOUR
_SILENCES_EXAMINED = 50


def silence_hits(frame: Frame) -> list[Hit]:
    """The source as a whole is reported only when none of its entities is big enough to be missed by itself."""
    cells, recent = frame.cells, frame.history.usual["recent"]
    records = {key.entity: usual for key, usual in recent.items() if key == Key(key.entity) and usual.events}
    gaps = _gaps(frame)
    growth = min(growth_in(frame.whole, recent), 1.0)
    tests = len(records) * max(len(frame.pieces), 1)
    stopped = any(gap.end == cells.window.end for gap in gaps.get(SOURCE, [cells.span]) if _is_long(frame, gap))
    trials = []
    for entity, record in records.items():
        unheard = [_unmuted(frame, entity, gap) for gap in gaps.get(entity, [cells.span])]
        for gap in (gap for gap in unheard if gap and _is_long(frame, gap)):
            watched = gap.overlap(cells.window) or gap
            expected = record.events * watched.length.total_seconds() / record.seconds * growth
            text = f"no events in {lasting(watched)} (about {number(round(expected))} expected)"
            whole = f", and all of {cells.source} is silent" if stopped and gap.end == cells.window.end else ""
            hit = _hit(entity, gap, expected, text + whole * (entity != SOURCE), WHOLE_SOURCE * bool(whole))
            z = count_z(record.events, record.events / expected, 1) / sqrt(frame.event_clumping(entity))
            trials.append(Trial(hit, z, 2 * expected + 1, tests))
    hits = beyond_chance(trials, falls_in(frame.whole, recent), CALM)
    hits = [hit for hit in hits if not _may_be_on_its_way(frame, hit)]
    hits = sorted(hits, key=lambda hit: -hit.usual)[:_SILENCES_EXAMINED]
    own = [hit for hit in hits if hit.key.entity != SOURCE]
    found = [hit for hit in own if not was_replaced(frame, hit, own) and _is_abrupt(frame, hit, gaps)]
    found += drop_hits(frame, {hit.key.entity for hit in own})
    return found or [hit for hit in hits if hit.key.entity == SOURCE and _is_abrupt(frame, hit, gaps)]


def _is_long(frame: Frame, gap: Window) -> bool:
    """A shorter silence may be no more than logs that are still on their way, unless the others' have arrived."""
    watched, wait = gap.overlap(frame.cells.window), min(frame.cells.every, _LONGEST_WAIT)
    if watched is None:
        return False
    overtaken = frame.newest - gap.start >= max(_OVERTAKEN * wait, _RESTART)
    all_stopped = gap.end - frame.newest >= _NEARLY * wait
    return watched.length >= wait or (gap.end == frame.cells.window.end and (overtaken or all_stopped))


def _may_be_on_its_way(frame: Frame, hit: Hit) -> bool:
    """An entity whose logs are shipped late looks silent at the end of every window."""
    cells = frame.cells
    return bool(cells.lag) and cells.window.end - hit.window.start < cells.lag + _RESTART


def _gaps(frame: Frame) -> dict[str, list[Window]]:
    """For each entity with events, muted or not: its long pauses, and the one that is still going on."""
    cells = frame.cells
    shortest = min(cells.every, _LONGEST_WAIT) / 2
    rows = cells.db.execute(
        f"""WITH steps AS (
                SELECT entity, min(first) AS first, max(last) AS last FROM cells
                WHERE pattern = 0 GROUP BY entity, now, time
            ), gaps AS (
                SELECT entity, last AS start,
                       lead(first, 1, {instant(cells.span.end)}) OVER (PARTITION BY entity ORDER BY first) AS until
                FROM steps
                UNION ALL SELECT entity, {instant(cells.span.start)}, min(first) FROM steps GROUP BY entity
            )
            SELECT entity, start, until FROM gaps
            WHERE until = {instant(cells.span.end)} OR epoch(until - start) >= {shortest.total_seconds()}
            ORDER BY ALL"""
    )
    gaps: dict[str, list[Window]] = {}
    for entity, start, until in rows.fetchall():
        gaps.setdefault(entity, []).append(Window(start, until))
    return gaps


def _unmuted(frame: Frame, entity: str, gap: Window) -> Window | None:
    """The part of a silence after the entity's last mute. Any mute may be why a whole source is silent."""
    if frame.with_muted:
        return gap
    mutes = frame.cells.muted_times() if entity == SOURCE else frame.cells.silenced(entity)
    ends = [mute.end for mute in mutes if mute.overlap(gap)]
    return gap.overlap(Window(max(ends), gap.end)) if ends else gap


def _is_abrupt(frame: Frame, hit: Hit, gaps: dict[str, list[Window]]) -> bool:
    """It had been logging steadily: no pause lately was half as long, and pauses are too rare to add up to this."""
    cells, entity = frame.cells, hit.key.entity
    series = frame.history.series(hit.key, "events")
    own = gaps.get(entity, [])
    left = next((gap.start for gap in own if gap.end == hit.window.end), cells.span.start)
    if left == cells.span.start:
        left = last_active(series, left) + cells.slot
    unusual, first = frame.history.unusual_slots(entity), frame.first_seen(entity)
    slots = [(time, events) for time, events in sorted(series.items()) if first < time < left and time not in unusual]
    pauses = [*_pauses(slots, left - _PAUSES_OF, cells.slot)]
    pauses += [gap.length for gap in own if first < gap.start and gap.end <= left and not _marked(gap, unusual)]
    length = hit.window.end - left
    if not is_settled(frame, entity, left) or length <= 2 * max(pauses, default=timedelta()):
        return False
    return all(rhythm.chance_of_pause(length) <= FALSE_ALARMS for rhythm in rhythms(frame, entity, left, _PAUSES_OF))


def _pauses(slots: list[tuple[datetime, float]], since: datetime, slot: timedelta) -> Iterator[timedelta]:
    for active, run in groupby(slots, key=lambda pair: pair[1] > 0):
        times = [time for time, _ in run]
        if not active and times[-1] >= since:
            yield len(times) * slot


def _marked(gap: Window, unusual: set[datetime]) -> bool:
    return any(time in gap for time in unusual)


def _hit(entity: str, gap: Window, expected: float, text: str, subject: str) -> Hit:
    return Hit(
        kind="silent",
        key=Key(entity),
        window=gap,
        column="events",
        now=0,
        usual=expected,
        score=40 + 5 * log10(1 + expected),
        text=text,
        subject=subject,
    )
