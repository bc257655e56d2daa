"""An entity whose volume has surged out of line with the rest, and what all tests of volume share."""

from collections.abc import Collection, Iterator
from datetime import datetime
from math import log10, sqrt
from statistics import median_low

from tares.core.time import MINUTE
from tares.watch.signals.cells import SOURCE
from tares.watch.signals.chance import Fall, count_fall, count_z
from tares.watch.signals.frame import BEYOND_PEAK, Frame, Hit, Piece, Tally, Trial, beyond_chance
from tares.watch.signals.usual import Key, Usual
from tares.watch.signals.words import lasting, number

CALM = 0.2
STRAGGLERS = 0.02
"""An entity with less than this share of its usual events has all but stopped."""

_SURGE = 3
_FEWEST_IN_SURGE = 30
_FEWEST_STEPS = 3
_FLOOD = 1000
"""Fewer events than this, all in a minute or two, are one talkative request or a start-up."""
_SETTLED = 30 * MINUTE
"""An entity that has been around for less may be a job, or still warming up."""
_HANDOVER = 15 * MINUTE


def surge_hits(frame: Frame) -> list[Hit]:
    hits: list[Hit] = []
    recent, ever = frame.history.usual["recent"], frame.history.usual["all"]
    for piece in frame.pieces:
        growth, trials = max(growth_in(piece, recent), 1.0), []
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
            if enough and is_settled(frame, tally.key.entity, frame.cells.window.start):
                tests = len(tallies) * len(frame.pieces)
                z = count_z(tally.events, expected, record.events) / sqrt(clump)
                trials.append(Trial(_hit(tally, piece, expected), z, tally.events / expected, tests))
        hits += beyond_chance(trials, falls_in(piece, recent), CALM)
    return [hit for hit in hits if _lasts(frame, hit)]


def growths_in(piece: Piece, recent: dict[Key, Usual]) -> list[float]:
    """Of each entity that is still logging."""
    pairs = ((t.events, piece.expected(u.events, u)) for t in piece.entities() if (u := recent.get(t.key)))
    return [events / expected for events, expected in pairs if 5 <= expected < events / STRAGGLERS]


def growth_in(piece: Piece, recent: dict[Key, Usual]) -> float:
    """Of the typical one."""
    return median_low(growths_in(piece, recent) or [1.0])


def falls_in(piece: Piece, recent: dict[Key, Usual], but: Collection[str] = ()) -> Iterator[Fall]:
    growth = growth_in(piece, recent)
    records = ((t, recent[t.key]) for t in piece.entities() if t.key in recent and t.key.entity not in but)
    yield from (count_fall(t.events, piece.expected(u.events, u) * growth, u.events) for t, u in records)


def is_settled(frame: Frame, entity: str, by: datetime) -> bool:
    known = min(frame.cells.window.start, by) - frame.first_seen(SOURCE)
    return by - frame.first_seen(entity) >= min(_SETTLED, 0.6 * known)


def was_replaced(frame: Frame, hit: Hit, silent: list[Hit]) -> bool:
    """As pods and versions are: others appeared when it left, and they carry the traffic."""
    left, lived = hit.window.start, hit.window.start - frame.first_seen(hit.key.entity)
    if left == frame.cells.span.start:
        left = last_active(frame.history.series(hit.key, "events"), left)
    arrivals = left - min(_HANDOVER, lived / 2)
    carried = sum(tally.events for tally in frame.whole.entities() if frame.first_seen(tally.key.entity) > arrivals)
    return carried >= sum(other.usual for other in silent) / 2


def last_active(series: dict[datetime, float], before: datetime) -> datetime:
    return max((time for time, events in series.items() if events and time < before), default=before)


def _lasts(frame: Frame, hit: Hit) -> bool:
    steps = hit.window.length / frame.cells.step
    if hit.now - hit.usual >= _FLOOD or steps <= _FEWEST_STEPS:
        return True
    busy = frame.cells.db.execute(
        f"""SELECT time FROM cells WHERE {frame.within(hit.window)} AND entity = ? AND pattern = 0
            GROUP BY time HAVING sum(events) > ?""",
        [hit.key.entity, _SURGE * hit.usual / steps],
    )
    return len(busy.fetchall()) >= _FEWEST_STEPS


def _hit(tally: Tally, piece: Piece, expected: float) -> Hit:
    ratio = tally.events / expected
    return Hit(
        kind="volume",
        key=tally.key,
        window=piece.window,
        column="events",
        now=tally.events,
        usual=expected,
        score=10 + 5 * log10(ratio),
        text=f"{tally.events:,} events in {lasting(piece.window)}, {ratio:.0f} times the {number(expected)} expected",
    )
