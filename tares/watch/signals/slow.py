"""A measure's median or p95 up; in a sparse source, also the total that a pattern adds up to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import log, log10, sqrt
from statistics import median

import pyarrow

from tares.catalog.fields import PAUSE
from tares.watch.signals.cells import SOURCE
from tares.watch.signals.chance import count_fall, count_z
from tares.watch.signals.frame import BEYOND_PEAK, Frame, Hit, Piece, Tally, Trial, beyond_chance
from tares.watch.signals.usual import Key, Usual
from tares.watch.signals.words import in_milliseconds, lasting, number, quantity

_FEWEST = 5
_RISE = 2
_TOTAL_RISE = 3
_BEYOND_PEAK = 1.25
_CALM = 0.12
CALM_COUNTS = 0.25
"""How many events cross a threshold swings more than how many there are."""
_LEAST_WIDTH = 0.3
_P95_Z = 1.645
_MOST_EVENTS = 0.65


@dataclass(frozen=True)
class _Pair:
    """One distribution, now and as usual."""

    now: Tally
    usual: Usual

    def ratio(self, value: float, other: float) -> float:
        """Nobody notices 1 ms becoming 3 ms, and a counter may usually be 0."""
        slight = 3.0 if in_milliseconds(self.now.key.measure) else 0.005
        return (abs(value) + slight) / (abs(other) + slight) if min(value, other) >= 0 else 1.0

    def show(self, value: float) -> str:
        return quantity(self.now.key.measure, value)

    @property
    def width(self) -> float:
        """The deviation of the values' logarithm."""
        return log(max(self.ratio(self.usual.p95, self.usual.p50), 1.0)) / _P95_Z

    def median_shift(self, typical_width: float) -> tuple[float, float]:
        """Its z and its ratio. A handful of values understates its own width."""
        counts = (self.now.events, self.usual.events)
        width = max(self.width, typical_width, _LEAST_WIDTH) * (1 + 2 / min(counts))
        ratio = self.ratio(self.now.p50, self.usual.p50)
        return log(ratio) / (1.25 * width * sqrt(sum(1 / count for count in counts))), ratio


def slow_hits(frame: Frame) -> list[Hit]:
    hits: list[Hit] = []
    measures = set(frame.cells.reader.measures) - ({PAUSE} if frame.cells.traced else set())
    for piece, usual, era in frame.comparisons():
        measured = [tally for key, tally in piece.tallies.items() if key.measure in measures]
        tests = len(measured) * len(frame.pieces)
        pairs = [_Pair(tally, usual[tally.key]) for tally in measured if tally.key in usual]
        hits += _shifts(frame, piece, pairs, 2 * tests) if pairs else []
        if frame.cells.reader.sparse and Key(SOURCE) in usual:
            unseen = Usual(usual[Key(SOURCE)].seconds)
            new = [_Pair(tally, unseen) for tally in measured if tally.key not in usual and era == "all"]
            hits += _totals(frame, piece, pairs + new, tests)
    return hits


def _shifts(frame: Frame, piece: Piece, pairs: list[_Pair], tests: float) -> list[Hit]:
    width = median(pair.width for pair in pairs)
    risen = [p for p in pairs if max(p.ratio(p.now.p50, p.usual.p50), p.ratio(p.now.p95, p.usual.p95)) >= _RISE]
    for pair in risen:
        if not pair.now.key.pattern:
            frame.doubt(piece, pair.now.key.entity)
    risen = [pair for pair in risen if min(pair.now.events, pair.usual.events) >= _FEWEST]
    trials = [
        trial
        for pair, above in zip(risen, _counts_above(frame, piece, risen), strict=True)
        for trial in _shift_trials(pair, piece, *above, width, tests)
    ]
    falls = ((-z, log(ratio) / z) for z, ratio in (pair.median_shift(width) for pair in pairs) if z < 0)
    return beyond_chance(trials, falls, _CALM)


def _shift_trials(pair: _Pair, piece: Piece, moved: int, slow: int, width: float, tests: float) -> Iterator[Trial]:
    now, usual = pair.now, pair.usual
    z, ratio = pair.median_shift(width)
    # A median between two humps, such as cache hits and misses, can jump from one to the other while nothing moves.
    if ratio >= _RISE and now.p50 > _BEYOND_PEAK * usual.peak_p50 and moved >= _MOST_EVENTS * now.events:
        text = f"median {now.key.measure} rose to {pair.show(now.p50)} from {pair.show(usual.p50)}"
        hit = _hit(pair, piece, f"{text} (p95 {pair.show(now.p95)} from {pair.show(usual.p95)})", ratio)
        yield Trial(replace(hit, column="p50", now=now.p50, usual=usual.p50, score=hit.score + 5), z, ratio, tests)
    ratio = pair.ratio(now.p95, usual.p95)
    if ratio >= _RISE and now.p95 > _BEYOND_PEAK * usual.peak_p95 and slow >= _FEWEST:
        # Latencies have heavy tails and stray pauses, so a fair share of slow events is expected anyway.
        share = 0.04 if _slow_from(pair) <= usual.p99 else max(0.05 * ratio**-0.75, 0.01)
        z = count_z(slow, share * now.events, 0.05 * usual.events + 1)
        text = f"p95 {now.key.measure} rose to {pair.show(now.p95)} from {pair.show(usual.p95)}"
        text += f" ({slow:,} of {now.events:,} events were slow)"
        yield Trial(_hit(pair, piece, text, ratio), z, ratio, tests)


def _slow_from(pair: _Pair) -> float:
    """Half-way from the usual p95 to the present one, on a logarithmic scale."""
    rise = max(pair.ratio(pair.now.p95, pair.usual.p95), 1.0)
    return max(pair.now.p95 / sqrt(rise), pair.usual.p95)


def _counts_above(frame: Frame, piece: Piece, pairs: list[_Pair]) -> list[tuple[int, int]]:
    """For each pair, the events clearly above the usual median, and the slow ones."""
    if not pairs:
        return []
    bars = [
        {"position": position, **pair.now.key._asdict(), "moved": 1.2 * pair.usual.p50, "slow": _slow_from(pair)}
        for position, pair in enumerate(pairs)
    ]
    frame.cells.db.register("bars", pyarrow.Table.from_pylist(bars))
    return frame.cells.db.execute(
        f"""SELECT sum(if(high > moved, count, 0)), sum(if(high >= slow, count, 0))
            FROM bins JOIN bars USING (entity, pattern, measure)
            WHERE {frame.within(piece.window)} GROUP BY position ORDER BY position"""
    ).fetchall()


def _totals(frame: Frame, piece: Piece, pairs: list[_Pair], tests: float) -> list[Hit]:
    """A slow-query log holds only what crossed a threshold. A slowdown adds entries, and may lower their median."""
    trials, falls = [], []
    for pair in pairs:
        now, record = pair.now, pair.usual
        known = record.events + 0.5
        expected, total = piece.expected(known, record), piece.expected(record.total, record)
        falls.append(count_fall(now.events, expected, known))
        if now.events < max(_FEWEST, _RISE * expected) or now.total < _TOTAL_RISE * total:
            continue
        frame.doubt(piece, now.key.entity)
        if now.total / piece.slots > BEYOND_PEAK * record.peak_total:
            usually = f"usually {pair.show(total)} over {number(piece.expected(record.events, record))}"
            text = f"{now.key.measure} totalled {pair.show(now.total)} over {now.events:,} entries"
            text += f" in {lasting(piece.window)}"
            hit = _hit(pair, piece, f"{text}, {usually if record.events else 'usually none'}", now.events / expected)
            hit = replace(hit, column="total", now=now.total, usual=total, slow_from=None)
            trials.append(Trial(hit, count_z(now.events, expected, known), now.events / expected, tests))
    return beyond_chance(trials, falls, CALM_COUNTS)


def _hit(pair: _Pair, piece: Piece, text: str, ratio: float) -> Hit:
    return Hit(
        kind="slow",
        key=pair.now.key,
        window=piece.window,
        column="p95",
        now=pair.now.p95,
        usual=pair.usual.p95,
        score=25 + 10 * log10(min(ratio, 100)) + 2 * log10(pair.now.events),
        text=text,
        pattern=pair.now.pattern or None,
        slow_from=_slow_from(pair),
    )
