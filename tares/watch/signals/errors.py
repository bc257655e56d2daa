"""More errors than an entity's traffic and record explain, in all or of one pattern."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from math import log10, sqrt

from tares.catalog.model import Filter
from tares.core.text import plural
from tares.watch.signals.cells import SOURCE
from tares.watch.signals.chance import Fall, count_fall, count_z, stakes
from tares.watch.signals.entities import selector
from tares.watch.signals.frame import BEYOND_PEAK, Frame, Hit, Piece, Tally, Trial, beyond_chance
from tares.watch.signals.outlook import NO_RECORD, Outlook, only_errors, outlooks
from tares.watch.signals.usual import FEW_EVENTS, Key, Usual
from tares.watch.signals.words import lasting, number, percent

_FEWEST_NEW = 5
_FEWEST_MORE = 10
_RISE = 2
_PATTERN_RISE = 3
_CALM = 0.2
_CALM_SHARE = 0.1
"""A pattern's share of an entity's errors wanders less than their number does."""
_CLEAN_RECORD = 30
"""An entity's first errors, in words that nothing has logged before, need less proof, unless errors are everywhere."""
_MOSTLY_FAILING = 2 / 3


def error_hits(frame: Frame) -> list[Hit]:
    hits: list[Hit] = []
    for piece, usual, era in frame.comparisons():
        expected = outlooks(piece, usual, sparse=frame.cells.reader.sparse)
        expected = {name: outlook for name, outlook in expected.items() if era == "all" or outlook.record.events}
        tests = _Tests(frame, piece, expected)
        records = ((piece.tallies[Key(name)].errors, o.record.errors, o.traffic) for name, o in expected.items())
        falls = (count_fall(errors, known * traffic, known) for errors, known, traffic in records)
        hits += beyond_chance([*tests.of_rates(), *(tests.of_patterns() if era == "all" else ())], falls, _CALM)
        if era == "all":
            shares = beyond_chance(tests.of_shares(), tests.falls_of_shares(), _CALM_SHARE)
            hits += [hit for hit in shares if hit not in hits]
    return [*hits, *_failing_all_along(frame)]


def alert_hits(frame: Frame) -> list[Hit]:
    """An alert has been judged by whoever wrote its rule, and needs no statistics."""
    firing = [tally for tally in frame.whole.entities() if tally.errors]
    return [_hit(t, frame.whole, 0, f"{plural(t.errors, 'alert')} firing", t.events) for t in firing]


class _Tests:
    def __init__(self, frame: Frame, piece: Piece, expected: dict[str, Outlook]) -> None:
        self._frame, self._piece, self._expected = frame, piece, expected
        self._patterns = [tally for key, tally in piece.tallies.items() if key.pattern and tally.errors]
        everywhere = Counter[int]()
        for tally in self._patterns:
            everywhere[tally.key.pattern] += tally.errors
        # The more patterns are rare, the likelier it is that a new one was merely missed before (Good and Turing).
        self._unseen = 1 + sum(errors < _FEWEST_NEW for errors in everywhere.values())
        self._erring = max(len({tally.key.entity for tally in self._patterns}), 6)
        self._unheard_of = Counter[str]()
        for tally in self._patterns:
            if tally.key.pattern not in frame.history.patterns and tally.errors == everywhere[tally.key.pattern]:
                self._unheard_of[tally.key.entity] += tally.errors

    def of_rates(self) -> Iterator[Trial]:
        piece = self._piece
        for entity, outlook in self._expected.items():
            tally, record = piece.tallies[Key(entity)], outlook.record
            if tally.errors < _RISE * outlook.errors:
                continue
            if tally.errors > _RISE * outlook.errors + 1 or 2 * tally.errors > tally.events:
                self._frame.doubt(piece, entity)
            usually, share = record.errors * outlook.traffic, tally.errors / (tally.events + FEW_EVENTS * piece.slots)
            peaks = (record.peak_errors * piece.slots / tally.errors, record.peak_share / share)
            if BEYOND_PEAK * min(peaks) < 1 and (tests := min(self._ways_to_count(tally, usually), default=None)):
                hit = _hit(tally, piece, usually, _rate_text(tally, piece, outlook), tally.events, outlook.by_time)
                yield self._trial(hit, outlook.errors, outlook.known, tests)

    def of_patterns(self) -> Iterator[Trial]:
        for tally in self._patterns:
            is_new = tally.key.pattern not in self._frame.history.patterns
            yield from self._of_pattern(tally, 1.0, self._unseen if is_new else len(self._patterns) * _PATTERN_RISE)

    def of_shares(self) -> Iterator[Trial]:
        """Where an entity's other errors are many, they show whether all of its errors have merely wandered up."""
        for tally, growth in self._beside_others:
            yield from self._of_pattern(tally, max(growth, 1.0), len(self._beside_others))

    def falls_of_shares(self) -> Iterator[Fall]:
        for tally, growth in self._beside_others:
            known = self._record(tally).errors
            yield count_fall(tally.errors, known * self._expected[tally.key.entity].traffic * growth, known)

    @cached_property
    def _beside_others(self) -> list[tuple[Tally, float]]:
        """Those patterns, each with the growth of its entity's other errors."""
        found = []
        for tally in self._patterns:
            outlook, known = self._expected[tally.key.entity], self._record(tally).errors
            usually = (outlook.record.errors - known) * outlook.traffic
            others = self._piece.tallies[Key(tally.key.entity)].errors - tally.errors
            if known and min(usually, others) >= _FEWEST_MORE:
                found.append((tally, others / usually))
        return found

    def _record(self, tally: Tally) -> Usual:
        return self._frame.history.usual["all"].get(tally.key, Usual(0))

    def _of_pattern(self, tally: Tally, growth: float, tests: float) -> Iterator[Trial]:
        piece, outlook, record = self._piece, self._expected[tally.key.entity], self._record(tally)
        known, usually = record.errors + NO_RECORD, record.errors * outlook.traffic
        expected, is_new = known * outlook.traffic * growth, tally.key.pattern not in self._frame.history.patterns
        # A count that was scaled up from a sample is sure only for the patterns that fill much of it.
        fewest = piece.tallies[Key(SOURCE)].errors / 3 if self._frame.cells.reader.estimates_patterns else 0
        # Among an entity's thousand daily errors, a new kind must be more than a handful to be news.
        peak = BEYOND_PEAK * max(record.peak_errors, outlook.record.peak_errors / 20) * piece.slots
        least = max(_FEWEST_NEW if is_new else usually + _FEWEST_MORE, _PATTERN_RISE * expected)
        if outlook.record.events and tally.errors >= max(least, fewest, peak):
            times = f"{tally.errors:,} times in {lasting(piece.window)}"
            text = f"a new error came {times}" if is_new else f"one error came {times}, usually {number(usually)}"
            hit = _hit(tally, piece, usually, text, piece.tallies[Key(tally.key.entity)].events, outlook.by_time)
            yield self._trial(hit, expected, known, tests)

    def _ways_to_count(self, tally: Tally, usually: float) -> Iterator[float]:
        """For each way in which the rise could matter, the number of tests that it then counts as one of."""
        outlook, excess = self._expected[tally.key.entity], tally.errors - usually
        if excess < _FEWEST_NEW or excess < _FEWEST_NEW * self._frame.clumping:
            return
        if excess >= _FEWEST_MORE or (not outlook.by_time and excess > max(_FEWEST_NEW, tally.events / 4)):
            yield len(self._expected) / (1.0 if outlook.by_time else stakes(excess, tally.events))
        if not usually and 2 * self._unheard_of[tally.key.entity] > excess:
            yield self._unseen * self._erring / _CLEAN_RECORD

    def _trial(self, hit: Hit, expected: float, known: float, tests: float) -> Trial:
        z = count_z(hit.now, expected, known) / sqrt(self._frame.clumping)
        return Trial(hit, z, hit.now / expected, tests * len(self._frame.pieces))


def _rate_text(tally: Tally, piece: Piece, outlook: Outlook) -> str:
    record, period = outlook.record, lasting(piece.window)
    if outlook.by_time:
        return f"{plural(tally.errors, 'error')} in {period}, usually {number(record.errors * outlook.traffic)}"
    usually = f"usually {percent(record.errors / record.events)}" if record.events else "with no earlier record"
    return f"{_failed(tally)} in {period}, {usually}"


def _failing_all_along(frame: Frame) -> Iterator[Hit]:
    """An outage that began before the first look is its own baseline, so no comparison would show it."""
    cells = frame.cells
    failing = [t for t in frame.whole.entities() if t.errors >= max(2 * _FEWEST_MORE, _MOSTLY_FAILING * t.events)]
    for tally in sorted(failing, key=lambda tally: -tally.errors)[:5]:
        record = frame.history.usual["all"].get(tally.key)
        if record and only_errors(record) and not cells.reader.sparse and _logs_successes(frame, tally):
            text = f"{_failed(tally)} in {lasting(frame.whole.window)}, and most have for as long as is known"
            yield _hit(tally, frame.whole, 0, text, tally.events)


def _logs_successes(frame: Frame, tally: Tally) -> bool:
    """Otherwise it may be healthy, and merely set to log nothing but trouble."""
    cells = frame.cells
    own = [*cells.filters, *selector(cells.label, tally.key.entity, cells.source)]
    requests, chatter = (
        cells.reader.sample(cells.window, [*own, proof], 1, pick="newest").matched
        for proof in (Filter("status", "gte", 500), Filter("level", "eq", "info"))
    )
    return 2 * requests > tally.errors or chatter > 0


def _failed(tally: Tally) -> str:
    return f"{tally.errors:,} of {tally.events:,} events were errors ({percent(tally.errors / tally.events)})"


def _hit(tally: Tally, piece: Piece, usually: float, text: str, events: int, by_time: bool = False) -> Hit:
    excess = max(tally.errors - usually, 0)
    # Where only errors are logged, their share says nothing.
    share = 0.1 if by_time else excess / (events + FEW_EVENTS)
    return Hit(
        kind="error_pattern" if tally.key.pattern else "error_rate",
        key=tally.key,
        window=piece.window,
        column="errors",
        now=tally.errors,
        usual=usually,
        score=30 + 10 * log10(1 + excess) + 30 * share,
        text=text,
        pattern=tally.pattern or None,
    )
