"""One source's window, totalled and laid beside what is usual: what each test is given, and what it returns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from statistics import median
from typing import Literal

from tares.catalog.fields import PAUSE
from tares.core.records import SignalKind
from tares.core.time import MINUTE, Window, floor_to
from tares.sources.sql import during
from tares.watch.signals.cells import SOURCE, Cells, floored, touches
from tares.watch.signals.chance import FALSE_ALARMS, Fall, Noise, tail
from tares.watch.signals.history import History
from tares.watch.signals.usual import Era, Key, Usual

BEYOND_PEAK = 1.5
"""How far a count must exceed the peaks that its entity reaches in ordinary times."""

_MOST_CLUMPING = 2.5
_MOST_LINES_TOGETHER = 8
_CLOCKWORK = 0.25
_FEWEST_STEPS = 8
_PIECE = 10 * MINUTE


@dataclass(frozen=True)
class Tally:
    key: Key
    pattern: str
    events: int
    errors: int = 0
    total: float = 0.0
    p50: float = 0.0
    p95: float = 0.0
    p99: float = 0.0


@dataclass
class Piece:
    """The whole window, or a few minutes of a long one, in which a short burst would otherwise drown."""

    window: Window
    slots: float
    tallies: dict[Key, Tally] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        return self.window.length.total_seconds()

    def entities(self) -> list[Tally]:
        return [tally for key, tally in self.tallies.items() if key == Key(key.entity) and key.entity != SOURCE]

    def expected(self, amount: float, usual: Usual) -> float:
        return amount * self.seconds / usual.seconds


@dataclass(frozen=True, kw_only=True)
class Hit:
    """Something that one test found in one piece. `now` and `usual` are values of `column` for `key`."""

    kind: SignalKind
    key: Key
    window: Window
    column: Literal["events", "errors", "total", "p50", "p95", "p99"]
    now: float
    usual: float
    score: float
    text: str
    pattern: str | None = None
    subject: str = ""
    slow_from: float | None = None
    """For a percentile: the value above which an event is one of the slow ones."""


@dataclass(frozen=True)
class Trial:
    """A rise that is large enough to matter, if it is also too large for chance."""

    hit: Hit
    z: float
    ratio: float
    tests: float
    """Among how many it shares the chance of a false alarm."""


class Frame:
    def __init__(self, cells: Cells, history: History, *, with_muted: bool = False) -> None:
        self.cells, self.history, self.with_muted = cells, history, with_muted
        self.heard = f"(NOT muted OR {with_muted})"
        self.doubts: set[str] = set()
        """Entities that look worse than usual, surely or not. They are not reported as healthy."""
        self.pieces = self._pieces(None)
        self.whole = self.pieces[0] if self.pieces else self._piece(cells.window)
        length = max(min(cells.every, _PIECE) // cells.slot, 1) * cells.slot
        if cells.window.length > 2 * length:
            self.pieces += self._pieces(length)
        seen = cells.db.execute("SELECT entity, min(first), max(last) FROM cells GROUP BY entity").fetchall()
        self._first: dict[str, datetime] = {entity: first for entity, first, _ in seen}
        self.newest: datetime = max((last for _, _, last in seen), default=cells.span.start)

    def comparisons(self) -> Iterator[tuple[Piece, dict[Key, Usual], Era]]:
        eras: tuple[Era, ...] = ("all", "early")
        return ((p, self.history.usual[era], era) for era in eras if self.history.usual[era] for p in self.pieces)

    def doubt(self, piece: Piece, entity: str) -> None:
        if piece.window.end == self.cells.window.end:
            self.doubts.add(entity)

    @cached_property
    def clumping(self) -> float:
        """How many errors the typical entity logs for one failure, as retries do: their variance over their mean."""
        [(typical,)] = self.cells.db.execute(
            f"""WITH steps AS (
                    SELECT entity, time, sum(errors) AS errors FROM cells
                    WHERE NOT now AND NOT muted AND pattern = 0 AND entity <> '{SOURCE}'
                      AND (entity, {floored(self.cells.slot)}) NOT IN (SELECT (entity, time) FROM unusual)
                    GROUP BY ALL
                )
                SELECT median(clump) FROM (
                    SELECT var_samp(errors) / avg(errors) AS clump FROM steps GROUP BY entity
                    HAVING count(*) >= 5 AND sum(errors) >= 2
                )"""
        ).fetchall()
        return min(max(float(typical or 1), 1.0), _MOST_CLUMPING)

    def event_clumping(self, entity: str) -> float:
        """The same for all its events: over 1 where a request logs several lines, under 1 for a heartbeat."""
        typical = median(self._dispersions.values()) if self._dispersions else self._lines_per_request()
        own = self._dispersions.get(entity, typical)
        if own < _CLOCKWORK and entity in self._dispersions:
            return 2 * _CLOCKWORK
        return min(max(min(typical, 2 * own), 1.0), _MOST_LINES_TOGETHER)

    def _lines_per_request(self) -> float:
        """Every line of a traced request but its last has a pause."""
        usual = self.history.usual["all"] if self.cells.traced else {}
        lines = usual.get(Key(SOURCE), Usual(0)).events
        return (lines + 1) / (max(lines - sum(u.events for key, u in usual.items() if key.measure == PAUSE), 0) + 1)

    @cached_property
    def _dispersions(self) -> dict[str, float]:
        cells, before = self.cells, self.cells.before
        first = floor_to(before.start - timedelta.resolution, cells.step) + cells.step if before else cells.window.start
        steps = (cells.window.start - first) // cells.step
        if steps < _FEWEST_STEPS:
            return {}
        rows = cells.db.execute(
            f"""SELECT entity, (sum(events ** 2) / sum(events) - sum(events) / {steps}) * {steps / (steps - 1)} FROM (
                    SELECT entity, time, sum(events) AS events FROM cells
                    WHERE pattern = 0 AND {during(Window(first, first + steps * cells.step))} GROUP BY ALL
                ) GROUP BY entity HAVING sum(events) >= {_FEWEST_STEPS}"""
        )
        return dict(rows.fetchall())

    def within(self, window: Window) -> str:
        """The SQL condition for the cells or bins of a piece."""
        return f"now AND {self.heard} AND {touches(window, self.cells.step)}"

    def first_seen(self, entity: str) -> datetime:
        exactly = self._first.get(entity, self.cells.window.end)
        usual = self.history.usual["all"].get(Key(entity))
        return usual.since if usual and usual.since + self.cells.slot <= exactly else exactly

    def _piece(self, window: Window) -> Piece:
        return Piece(window, max(window.length / self.cells.slot, 1.0))

    def _pieces(self, length: timedelta | None) -> list[Piece]:
        window, pieces = self.cells.window, dict[datetime | None, Piece]()
        totals = self.cells.totals_sql(floored(length) if length else "NULL::TIMESTAMPTZ", f"now AND {self.heard}")
        for start, entity, pattern, text, measure, *values in self.cells.db.execute(
            f"{totals} ORDER BY ALL"
        ).fetchall():
            if start not in pieces:
                pieces[start] = self._piece((length and window.overlap(Window(start, start + length))) or window)
            key = Key(entity, pattern, measure)
            pieces[start].tallies[key] = Tally(key, text, *values)
        return list(pieces.values())


def beyond_chance(trials: Iterable[Trial], falls: Iterable[Fall], calm: float) -> list[Hit]:
    """Most windows have no trial left to judge, and are spared estimating the noise."""
    likely = [trial for trial in trials if tail(trial.z) * trial.tests <= FALSE_ALARMS]
    if not likely:
        return []
    noise = Noise(falls, calm)
    return [trial.hit for trial in likely if noise.chance_of(trial.z, trial.ratio, trial.tests) <= FALSE_ALARMS]
