"""An entity that has gone silent, or whose volume has surged out of line with the rest."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import groupby
from math import log10, sqrt
from statistics import median_low

from tares.core.records import SignalKind
from tares.core.text import plural
from tares.core.time import HOUR, MINUTE, Window
from tares.sources.sql import instant
from tares.watch.signals.cells import SOURCE
from tares.watch.signals.chance import Fall, count_fall, count_z
from tares.watch.signals.frame import BEYOND_PEAK, Frame, Hit, Piece, Trial, beyond_chance
from tares.watch.signals.usual import Key, Usual
from tares.watch.signals.words import lasting, number

WHOLE_SOURCE = "the whole source"
"""The subject of a silence that all entities share."""

_SURGE = 3
_FEWEST_IN_SURGE = 30
_STRAGGLERS = 0.02
"""An entity with less than this share of its usual events has all but stopped."""
_CALM = 0.2
_SETTLED = 30 * MINUTE
"""An entity that has been around for less may be a job, or still warming up."""
_LONGEST_WAIT = 30 * MINUTE
_NEARLY = 0.85
_OVERTAKEN = 0.45
_RESTART = 4 * MINUTE
"""A service that has been away for less may be restarting."""
_FEWEST_TO_COLLAPSE = 100
_STEADY = 2
_PAUSES_OF = 3 * HOUR
_HANDOVER = 15 * MINUTE
_SILENCES_EXAMINED = 50


def surge_hits(frame: Frame) -> list[Hit]:
    hits: list[Hit] = []
    recent, ever = frame.history.usual["recent"], frame.history.usual["all"]
    for piece in frame.pieces:
        growth, trials = max(_growth(piece, recent), 1.0), []
        tallies = [tally for tally in piece.entities() if tally.key in recent]
        for tally in tallies:
            record = recent[tally.key]
            expected = piece.expected(record.events, record) * growth
            peak = BEYOND_PEAK * ever[tally.key].peak_events * piece.slots * growth
            # A flood of errors is reported as that.
            if tally.events - tally.errors < max(_FEWEST_IN_SURGE, _SURGE * expected, peak):
                continue
            clump = max(frame.event_clumping(tally.key.entity), 1.0)
            enough = tally.events - expected >= _FEWEST_IN_SURGE * clump
            if enough and _is_settled(frame, tally.key.entity, frame.cells.window.start):
                ratio = tally.events / expected
                text = f"{tally.events:,} events in {lasting(piece.window)}, {ratio:.0f} times the {number(expected)}"
                hit = _hit(tally.key, piece.window, tally.events, expected, f"{text} expected")
                tests = len(tallies) * len(frame.pieces)
                z = count_z(tally.events, expected, record.events) / sqrt(clump)
                trials.append(Trial(hit, z, ratio, tests))
        hits += beyond_chance(trials, _falls(piece, recent), _CALM)
    return hits


def silence_hits(frame: Frame) -> list[Hit]:
    """The source as a whole is reported only when none of its entities is big enough to be missed by itself."""
    cells, recent = frame.cells, frame.history.usual["recent"]
    records = {key.entity: usual for key, usual in recent.items() if key == Key(key.entity) and usual.events}
    gaps = _gaps(frame)
    growth = min(_growth(frame.whole, recent), 1.0)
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
            hit = _hit(Key(entity), gap, 0, expected, text + whole * (entity != SOURCE))
            hit = replace(hit, subject=WHOLE_SOURCE) if whole else hit
            z = count_z(record.events, record.events / expected, 1) / sqrt(frame.event_clumping(entity))
            trials.append(Trial(hit, z, 2 * expected + 1, tests))
    hits = beyond_chance(trials, _falls(frame.whole, recent), _CALM)
    hits = sorted(hits, key=lambda hit: -hit.usual)[:_SILENCES_EXAMINED]
    own = [hit for hit in hits if hit.key.entity != SOURCE]
    found = [hit for hit in own if not _was_replaced(frame, hit, own) and _is_abrupt(frame, hit, gaps)]
    found += _collapses(frame, growth, {hit.key.entity for hit in own})
    return found or [hit for hit in hits if hit.key.entity == SOURCE and _is_abrupt(frame, hit, gaps)]


def _collapses(frame: Frame, growth: float, silent: set[str]) -> list[Hit]:
    """A steady entity that is left with a trickle, such as its health checks, has stopped all the same."""
    piece, recent, hits = frame.whole, frame.history.usual["recent"], []
    for tally in piece.entities():
        entity, record = tally.key.entity, recent.get(tally.key)
        if not record or entity in silent or (frame.cells.mutes and frame.cells.has_muted(entity)):
            continue
        expected = piece.expected(record.events, record) * growth
        steady = record.peak_events * piece.slots * growth <= _STEADY * expected
        if steady and expected >= _FEWEST_TO_COLLAPSE and tally.events <= _STRAGGLERS * expected:
            text = f"only {plural(tally.events, 'event')} in {lasting(piece.window)} (about {expected:,.0f} expected)"
            hits.append(replace(_hit(tally.key, piece.window, 0, expected, text), now=tally.events))
    start = piece.window.start
    return [hit for hit in hits if _is_settled(frame, hit.key.entity, start) and not _was_replaced(frame, hit, hits)]


def _growth(piece: Piece, recent: dict[Key, Usual]) -> float:
    """Of the typical entity that is still logging."""
    pairs = ((t.events, piece.expected(u.events, u)) for t in piece.entities() if (u := recent.get(t.key)))
    return median_low(
        [events / expected for events, expected in pairs if 5 <= expected < events / _STRAGGLERS] or [1.0]
    )


def _falls(piece: Piece, recent: dict[Key, Usual]) -> Iterator[Fall]:
    growth = _growth(piece, recent)
    records = ((tally, recent[tally.key]) for tally in piece.entities() if tally.key in recent)
    yield from (count_fall(t.events, piece.expected(u.events, u) * growth, u.events) for t, u in records)


def _is_settled(frame: Frame, entity: str, by: datetime) -> bool:
    known = min(frame.cells.window.start, by) - frame.first_seen(SOURCE)
    return by - frame.first_seen(entity) >= min(_SETTLED, 0.6 * known)


def _is_long(frame: Frame, gap: Window) -> bool:
    """A shorter silence may be no more than logs that are still on their way, unless the others' have arrived."""
    watched, wait = gap.overlap(frame.cells.window), min(frame.cells.every, _LONGEST_WAIT)
    if watched is None:
        return False
    overtaken = frame.newest - gap.start >= max(_OVERTAKEN * wait, _RESTART)
    all_stopped = gap.end - frame.newest >= _NEARLY * wait
    return watched.length >= wait or (gap.end == frame.cells.window.end and (overtaken or all_stopped))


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


def _was_replaced(frame: Frame, hit: Hit, silent: list[Hit]) -> bool:
    """As pods and versions are: others appeared when it left, and they carry the traffic."""
    left, lived = hit.window.start, hit.window.start - frame.first_seen(hit.key.entity)
    if left == frame.cells.span.start:
        left = _last_active(frame.history.series(hit.key, "events"), left)
    arrivals = left - min(_HANDOVER, lived / 2)
    carried = sum(tally.events for tally in frame.whole.entities() if frame.first_seen(tally.key.entity) > arrivals)
    return carried >= sum(other.usual for other in silent) / 2


def _is_abrupt(frame: Frame, hit: Hit, gaps: dict[str, list[Window]]) -> bool:
    """It had been logging steadily, and has not lately paused for half as long."""
    cells, entity = frame.cells, hit.key.entity
    series = frame.history.series(hit.key, "events")
    own = gaps.get(entity, [])
    left = next((gap.start for gap in own if gap.end == hit.window.end), cells.span.start)
    if left == cells.span.start:
        left = _last_active(series, left) + cells.slot
    unusual, first = frame.history.unusual_slots(entity), frame.first_seen(entity)
    slots = [(time, events) for time, events in sorted(series.items()) if first < time < left and time not in unusual]
    pauses = [*_pauses(slots, left - _PAUSES_OF, cells.slot)]
    pauses += [gap.length for gap in own if first < gap.start and gap.end <= left and not _marked(gap, unusual)]
    return _is_settled(frame, entity, left) and hit.window.end - left > 2 * max(pauses, default=timedelta())


def _last_active(series: dict[datetime, float], before: datetime) -> datetime:
    return max((time for time, events in series.items() if events and time < before), default=before)


def _pauses(slots: list[tuple[datetime, float]], since: datetime, slot: timedelta) -> Iterator[timedelta]:
    for active, run in groupby(slots, key=lambda pair: pair[1] > 0):
        times = [time for time, _ in run]
        if not active and times[-1] >= since:
            yield len(times) * slot


def _marked(gap: Window, unusual: set[datetime]) -> bool:
    return any(time in gap for time in unusual)


def _hit(key: Key, window: Window, events: int, expected: float, text: str) -> Hit:
    score = 10 + 5 * log10(events / expected) if events else 40 + 5 * log10(1 + expected)
    kind: SignalKind = "volume" if events else "silent"
    return Hit(kind=kind, key=key, window=window, column="events", now=events, usual=expected, score=score, text=text)
