"""More errors than an entity's traffic and record explain, in all or of one pattern."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import log10

from tares.catalog.model import Filter
from tares.core.text import plural
from tares.watch.signals.cells import SOURCE
from tares.watch.signals.chance import count_fall, count_z, needed, noise_of
from tares.watch.signals.entities import selector
from tares.watch.signals.frame import (
    BEYOND_PEAK,
    Frame,
    Hit,
    Piece,
    Tally,
    Trial,
    beyond_chance,
    lasting,
    number,
    percent,
)
from tares.watch.signals.history import FEW_EVENTS, Key, Usual

_FEWEST = 5
_RISE = 2
_PATTERN_RISE = 3
_LEAST_NOISE = 0.25
_NO_RECORD = 0.5
"""The errors to assume where none were seen: Jeffreys' prior."""
_NOVELTY = 15
"""A message that nothing has logged before, from an entity without errors, needs this much less proof."""
_MOSTLY_FAILING = 2 / 3


@dataclass(frozen=True)
class _Peers:
    """What the entities' error rates say about any one of them, as the errors and events to add to its record."""

    errors: float
    events: float

    @classmethod
    def of(cls, usual: dict[Key, Usual]) -> "_Peers":
        peers = [u for key, u in usual.items() if key == Key(key.entity) != Key(SOURCE) and not _only_errors(u)]
        errors, events = sum(u.errors for u in peers), sum(u.events for u in peers)
        rate = (errors + _NO_RECORD) / (events + 50)
        weight = _NO_RECORD
        if errors >= 10 and len(peers) >= 5:
            excess = sum((u.errors - rate * u.events) ** 2 / u.events - rate for u in peers if u.events) / events
            weight = min(max(rate**2 / max(excess, 1e-12), 0.15), 4.0)
        return cls(weight, weight / rate)


@dataclass(frozen=True)
class _Outlook:
    """What an entity's record leads one to expect of a piece."""

    record: Usual
    traffic: float
    """The piece's traffic as a multiple of the record's."""
    errors: float
    known: float
    by_time: bool


def error_hits(frame: Frame) -> list[Hit]:
    hits: list[Hit] = []
    peers = {era: _Peers.of(usual) for era, usual in frame.history.usual.items()}
    for piece, usual, era in frame.comparisons():
        growth = _growth(piece, usual)
        outlooks = {
            tally.key.entity: _outlook(tally, piece, usual, peers[era], growth, frame.cells.reader.sparse)
            for tally in piece.entities()
            if era == "all" or tally.key in usual
        }
        trials = list(_rate_trials(frame, piece, usual, outlooks))
        if era == "all":
            trials += _pattern_trials(frame, piece, usual, outlooks)
        falls = (count_fall(piece.tallies[Key(name)].errors, o.errors, o.known) for name, o in outlooks.items())
        hits += beyond_chance(trials, lambda: noise_of(falls, _LEAST_NOISE))  # noqa: B023
    return [*hits, *_failing_all_along(frame)]


def alert_hits(frame: Frame) -> list[Hit]:
    """An alert has been judged by whoever wrote its rule, and needs no statistics."""
    firing = [tally for tally in frame.whole.entities() if tally.errors]
    return [_hit(t, frame.whole, 0, f"{plural(t.errors, 'alert')} firing", t.events) for t in firing]


def _score(excess: float, events: int) -> float:
    return 30 + 10 * log10(1 + max(excess, 0)) + 30 * excess / (events + FEW_EVENTS)


def _only_errors(usual: Usual) -> bool:
    """As in an error log, where the share of errors says nothing and their number must do."""
    return usual.errors > usual.events / 2


def _growth(piece: Piece, usual: dict[Key, Usual]) -> float:
    """Of the whole source's traffic, judged by the events that are not errors."""
    record, tally = usual.get(Key(SOURCE)), piece.tallies[Key(SOURCE)]
    expected = piece.expected(record.events - record.errors, record) if record else 0
    return max((tally.events - tally.errors) / expected, 1.0) if expected >= 20 else 1.0


def _outlook(
    tally: Tally, piece: Piece, usual: dict[Key, Usual], peers: _Peers, growth: float, sparse: bool
) -> _Outlook:
    record = usual.get(tally.key) or Usual(max(u.seconds for u in (usual.get(Key(SOURCE)), Usual(1)) if u))
    elapsed = piece.expected(growth, record)
    successes = record.events - record.errors
    served = (tally.events - tally.errors) / successes if successes else 0.0
    by_time = (record.errors + _NO_RECORD) * elapsed
    if not record.events and not sparse:
        like_peers = tally.events * peers.errors / peers.events
        known = max(peers.errors, _NO_RECORD) if like_peers > by_time else _NO_RECORD
        return _Outlook(record, elapsed, max(like_peers, by_time), known, by_time=False)
    if sparse or _only_errors(record):
        traffic = max(elapsed, served if successes >= 20 else 0.0)
        return _Outlook(record, traffic, by_time * traffic / elapsed, record.errors + _NO_RECORD, by_time=True)
    # Errors that come on top of the usual events are not traffic, and so cannot excuse themselves.
    traffic = min(tally.events / record.events, max(served, elapsed))
    rate = max((record.errors + peers.errors) / (record.events + peers.events), record.errors / record.events)
    return _Outlook(record, traffic, rate * record.events * traffic, record.errors + peers.errors, by_time=False)


def _rate_trials(frame: Frame, piece: Piece, usual: dict[Key, Usual], outlooks: dict[str, _Outlook]) -> Iterator[Trial]:
    novel = _novel_errors(piece, usual)
    for entity, outlook in outlooks.items():
        tally, record = piece.tallies[Key(entity)], outlook.record
        if tally.errors < _RISE * outlook.errors:
            continue
        if piece is frame.whole and (tally.errors > _RISE * outlook.errors + 1 or 2 * tally.errors > tally.events):
            frame.doubts.add(entity)
        share = tally.errors / (tally.events + FEW_EVENTS * piece.slots)
        above_peak = tally.errors / piece.slots > BEYOND_PEAK * record.peak_errors
        if tally.errors < _FEWEST or not (above_peak or share > BEYOND_PEAK * record.peak_share):
            continue
        usually = record.errors * outlook.traffic
        if outlook.by_time or tally.errors == tally.events > record.events == 0:
            text = f"{plural(tally.errors, 'error')} in {lasting(piece.window)}, usually {number(usually)}"
        else:
            then = f"usually {percent(record.errors / record.events)}" if record.events else "with no earlier record"
            text = f"{_failed(tally)} in {lasting(piece.window)}, {then}"
        is_novel = not record.errors and 2 * novel[entity] > tally.errors
        tests = len(outlooks) * len(frame.pieces) / (_NOVELTY if is_novel else 1)
        hit = _hit(tally, piece, usually, text, tally.events)
        yield Trial(
            hit, count_z(tally.errors, outlook.errors, outlook.known), tally.errors / outlook.errors, needed(tests)
        )


def _novel_errors(piece: Piece, usual: dict[Key, Usual]) -> Counter[str]:
    """Per entity, the errors whose pattern is its own and in nobody's record."""
    known = {key.pattern for key in usual}
    owners = Counter(key.pattern for key in piece.tallies if not key.measure)
    novel = Counter[str]()
    for key, tally in piece.tallies.items():
        if key.pattern and key.pattern not in known and owners[key.pattern] == 1:
            novel[key.entity] += tally.errors
    return novel


def _pattern_trials(
    frame: Frame, piece: Piece, usual: dict[Key, Usual], outlooks: dict[str, _Outlook]
) -> Iterator[Trial]:
    patterns = [tally for key, tally in piece.tallies.items() if key.pattern and tally.errors]
    # A count that was scaled up from a sample is sure only for the patterns that fill much of it.
    fewest = piece.tallies[Key(SOURCE)].errors / 3 if frame.cells.reader.estimates_patterns else 0
    for tally in patterns:
        outlook, record = outlooks[tally.key.entity], usual.get(tally.key, Usual(0))
        expected, known = (record.errors + _NO_RECORD) * outlook.traffic, record.errors + _NO_RECORD
        peak = BEYOND_PEAK * max(record.peak_errors, outlook.record.peak_errors / 4) * piece.slots
        if outlook.record.events and tally.errors >= max(2 * _FEWEST, fewest, _PATTERN_RISE * expected, peak):
            usually, times = record.errors * outlook.traffic, f"{tally.errors:,} times in {lasting(piece.window)}"
            text = f"one error came {times}, usually {number(usually)}" if usually else f"a new error came {times}"
            hit = _hit(tally, piece, usually, text, piece.tallies[Key(tally.key.entity)].events)
            tests = max(len(patterns), len(outlooks)) * len(frame.pieces)
            yield Trial(hit, count_z(tally.errors, expected, known), tally.errors / expected, needed(tests))


def _failing_all_along(frame: Frame) -> Iterator[Hit]:
    """An outage that began before the first look is its own baseline, so no comparison would show it."""
    cells = frame.cells
    failing = [t for t in frame.whole.entities() if t.errors >= max(4 * _FEWEST, _MOSTLY_FAILING * t.events)]
    for tally in sorted(failing, key=lambda tally: -tally.errors)[:5]:
        record = frame.history.usual["all"].get(tally.key)
        if record and _only_errors(record) and not cells.reader.sparse and _logs_successes(frame, tally):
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


def _hit(tally: Tally, piece: Piece, usually: float, text: str, events: int) -> Hit:
    return Hit(
        kind="error_pattern" if tally.key.pattern else "error_rate",
        key=tally.key,
        window=piece.window,
        column="errors",
        now=tally.errors,
        usual=usually,
        score=_score(tally.errors - usually, events),
        text=text,
        pattern=tally.pattern or None,
    )
