"""A steady entity that is left with a fraction of its events, or with a trickle such as its health checks."""

from math import log10, sqrt
from statistics import median_high

from tares.core.text import plural
from tares.core.time import HOUR, MINUTE
from tares.watch.signals.chance import count_fall
from tares.watch.signals.entities import muted_part
from tares.watch.signals.frame import Frame, Hit, Piece, Tally, Trial, beyond_chance
from tares.watch.signals.rhythm import rhythms
from tares.watch.signals.volume import CALM, STRAGGLERS, falls_in, growth_in, growths_in, is_settled, was_replaced
from tares.watch.signals.words import lasting

PARTIAL = "part of its events"
"""The subject of a silence that leaves more than a trickle."""

_DROP = 4
_FEWEST_EXPECTED = 100
_STEADY = 2
_SHORTEST_RECORD = 6 * MINUTE
_FULL_PIECE = 10 * MINUTE
_LONGEST_WINDOW = 90 * MINUTE
"""Over more time than this, traffic falls as far with the time of day."""
_EXAMINED = 50


def drop_hits(frame: Frame, silent: set[str]) -> list[Hit]:
    """After a late tick each full piece is tested too, as the ticks that never came would have."""
    cells = frame.cells
    pieces = [piece for piece in frame.pieces[1:] if piece.window.length >= min(cells.every, _FULL_PIECE)]
    pieces = [frame.whole, *(pieces if cells.window.length <= _LONGEST_WINDOW else ())]
    arrived = [piece for piece in pieces if piece.window.end - piece.window.length / 2 <= cells.window.end - cells.lag]
    return [hit for piece in arrived for hit in _drops_in(frame, piece, silent)]


def _drops_in(frame: Frame, piece: Piece, silent: set[str]) -> list[Hit]:
    recent, cells = frame.history.usual["recent"], frame.cells
    typical, growths = min(growth_in(piece, recent), 1.0), growths_in(piece, recent)
    # The higher median, so that one of two entities cannot excuse its own fall.
    peers = min(median_high(growths), 1.0) if len(growths) > 1 else 1.0
    has_mute = any(muted_part(mute, piece.window) for mute in cells.mutes)
    trickles, trials = list[Hit](), list[Trial]()
    for tally in piece.entities():
        entity, record = tally.key.entity, recent.get(tally.key)
        if not record or entity in silent:
            continue
        usual = piece.expected(record.events, record)
        is_trickle = tally.events <= STRAGGLERS * usual * typical
        expected = usual * (typical if is_trickle else peers)
        if expected < max(_FEWEST_EXPECTED, _DROP * tally.events) or record.peak_events * piece.slots > _STEADY * usual:
            continue
        if has_mute and cells.has_muted(entity):
            continue
        if is_trickle:
            trickles.append(_hit(piece, tally, expected, 40 + 5 * log10(1 + expected)))
        elif piece.window.length <= _LONGEST_WINDOW:
            # Less traffic is often the effect of trouble elsewhere, so it ranks below errors and slowdowns.
            hit = _hit(piece, tally, expected, 15 + 5 * log10(expected / tally.events), PARTIAL)
            z = count_fall(tally.events, expected, record.events)[0] / sqrt(frame.event_clumping(entity))
            trials.append(Trial(hit, z, expected / tally.events, len(growths) * len(frame.pieces)))
    others = falls_in(piece, recent, but={trial.hit.key.entity for trial in trials} | {h.key.entity for h in trickles})
    hits = sorted([*trickles, *beyond_chance(trials, others, CALM)], key=lambda hit: -hit.usual)[:_EXAMINED]
    return [hit for hit in hits if _is_below_its_lulls(frame, hit) and not was_replaced(frame, hit, hits)]


def _is_below_its_lulls(frame: Frame, hit: Hit) -> bool:
    """Otherwise it is the end of a job, or of somebody's visit."""
    entity, start, seconds = hit.key.entity, hit.window.start, hit.window.length.total_seconds()
    if not is_settled(frame, entity, start):
        return False
    rate, half_way = hit.now / seconds, sqrt(hit.now * hit.usual) / seconds
    records = [rhythm.before_falling_to(half_way) for rhythm in rhythms(frame, entity, start, HOUR)]
    known = max(len(record.counts) * record.step for record in records) >= _SHORTEST_RECORD
    return (known or hit.subject != PARTIAL) and all(record.lull() >= 2 * rate for record in records if record.counts)


def _hit(piece: Piece, tally: Tally, expected: float, score: float, subject: str = "") -> Hit:
    window = piece.window
    return Hit(
        kind="silent",
        key=tally.key,
        window=window,
        column="events",
        now=tally.events,
        usual=expected,
        score=score,
        text=f"only {plural(tally.events, 'event')} in {lasting(window)} (about {expected:,.0f} expected)",
        subject=subject,
    )
