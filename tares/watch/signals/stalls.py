"""Requests that stall after an entity's lines. Most pauses are tiny, so the long ones are counted."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import log10

from tares.catalog.fields import PAUSE
from tares.catalog.model import Filter
from tares.core.time import MINUTE, SECOND
from tares.sources.rollup import Group, groups
from tares.watch.signals.cells import RUNGS
from tares.watch.signals.chance import Fall, count_fall, count_z, stakes
from tares.watch.signals.frame import BEYOND_PEAK, Frame, Hit, Piece, Tally, Trial, beyond_chance
from tares.watch.signals.outlook import NO_RECORD
from tares.watch.signals.slow import CALM_COUNTS
from tares.watch.signals.usual import Key, Usual
from tares.watch.signals.words import number, quantity

_FEWEST = 5
_RISE = 5
_LEAST_SHARE = 0.02
"""Of an entity's lines. Garbage collections and lost packets delay fewer."""
_LEAST_WAIT_MS = 15
"""What the stalls must add to the average line, so that short ones count only when they are common."""
_BEYOND_P95 = 3
_MOMENT = 5 * SECOND
"""One freeze stalls every request in flight, so stalls this close together are one piece of evidence."""
_LONGEST_REQUEST = 2 * MINUTE
"""An id that lives longer gets no pauses."""
_SLACK = 1.1
_MILLISECOND = SECOND / 1000
_MOST_FROM_PEERS = 1000
_TWO_BELOW = {rung: list(RUNGS)[max(position - 2, 0)] for position, rung in enumerate(RUNGS)}


def stall_hits(frame: Frame) -> list[Hit]:
    hits: list[Hit] = []
    for piece, usual, _ in frame.comparisons():
        tests = _Tests(frame, piece, usual)
        hits += beyond_chance(tests.trials(), tests.falls(), CALM_COUNTS)
    return hits


class _Tests:
    def __init__(self, frame: Frame, piece: Piece, usual: dict[Key, Usual]) -> None:
        self._frame, self._piece, self._usual = frame, piece, usual
        self._paused = [tally for key, tally in piece.tallies.items() if key.measure == PAUSE and key in usual]
        self._everyone = Counter[str]()
        for key, record in usual.items():
            self._everyone[key.measure] += record.events
        self._stalled: dict[int, dict[str, list[Group]]] = {}

    def trials(self) -> Iterator[Trial]:
        return (trial for now in self._paused for rung in RUNGS if (trial := self._trial(now, rung)))

    def falls(self) -> Iterator[Fall]:
        for now in self._paused:
            stalls, record, usually = self._counts(now, next(iter(RUNGS)))
            yield count_fall(stalls, usually, record.events)

    def _counts(self, now: Tally, rung: str) -> tuple[int, Usual, float]:
        """The stalls, their record, and how many that record predicts."""
        key = now.key._replace(measure=rung)
        tally, record = self._piece.tallies.get(key), self._usual.get(key, Usual(0))
        return tally.events if tally else 0, record, record.events * now.events / self._usual[now.key].events

    def _trial(self, now: Tally, rung: str) -> Trial | None:
        (stalls, record, usually), lines, length = self._counts(now, rung), self._usual[now.key], RUNGS[rung]
        # A thin record starts from half a stall in as many lines as the whole source logs for that.
        from_peers = min(NO_RECORD * self._everyone[PAUSE] / (self._everyone[rung] + 1), _MOST_FROM_PEERS)
        expected = max(usually, (record.events + NO_RECORD) * now.events / (lines.events + from_peers))
        least = max(_FEWEST, _RISE * expected, now.events * max(_LEAST_SHARE, _LEAST_WAIT_MS / length))
        if stalls < least or length < _BEYOND_P95 * lines.p95:
            return None
        # A step that was always slow crosses a rung when it gets just a little slower.
        if stalls < 2 * self._counts(now, _TWO_BELOW[rung])[2]:
            return None
        self._frame.doubt(self._piece, now.key.entity)
        moments = min(_moments(self._stretches(now.key.entity, length)), stalls)
        if moments < _FEWEST or stalls < BEYOND_PEAK * record.peak_events:
            return None
        clump = stalls / moments
        z = count_z(moments, expected / clump, record.events / clump + NO_RECORD)
        tests = len(self._paused) * len(self._frame.pieces) / stakes(stalls - usually, now.events)
        return Trial(_hit(self._piece, now, lines, stalls, usually, length), z, stalls / expected, tests)

    def _stretches(self, entity: str, length: int) -> list[Group]:
        """The entity's stalls in this piece, oldest first."""
        if length not in self._stalled:
            cells, found = self._frame.cells, self._stalled.setdefault(length, {})
            stalled = [*cells.filters, Filter(PAUSE, "gte", length)]
            rollup = cells.reader.rollup(self._piece.window, [cells.label], stalled, measures=[PAUSE], step=_MOMENT)
            for stretch in groups(rollup, per_step=True):
                found.setdefault(stretch.key[0] or cells.unnamed, []).append(stretch)
        return self._stalled[length].get(entity, [])


def _moments(stretches: Sequence[Group]) -> int:
    """A request that polls or retries fills many stretches, and is one piece of evidence too."""
    runs: list[list[Group]] = []
    for stretch in stretches:
        previous = runs[-1][-1] if runs else None
        if previous and (stretch.first - previous.last) / _MILLISECOND <= _SLACK * previous.measures[PAUSE].max:
            runs[-1].append(stretch)
        else:
            runs.append([stretch])
    return sum(1 if _is_one_request(run) else len(run) for run in runs)


def _is_one_request(run: Sequence[Group]) -> bool:
    """Its waits follow one another, so they add up to the time that passed."""
    waited = sum(stretch.measures[PAUSE].sum for stretch in run) * _MILLISECOND
    passed = run[-1].last - run[0].first + run[-1].measures[PAUSE].max * _MILLISECOND
    return passed <= _LONGEST_REQUEST and max(waited / passed, passed / waited) <= _SLACK


def _hit(piece: Piece, now: Tally, lines: Usual, stalls: int, usually: float, length: int) -> Hit:
    text = f"requests stalled {quantity(PAUSE, length)} or more after {stalls:,} of {now.events:,} lines"
    return Hit(
        kind="slow",
        key=now.key,
        window=piece.window,
        column="p99",
        now=now.p99,
        usual=lines.p99,
        # Callers stall too, but after fewer of their lines than the entity that is slow.
        score=25 + 10 * log10(min(stalls * length / 200, 100)) + 2 * log10(stalls) + 10 * stalls / now.events,
        text=f"{text}, usually {number(round(usually, 1))}",
        slow_from=length,
    )
