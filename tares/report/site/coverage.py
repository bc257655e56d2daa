"""Which minutes of the last days were watched, source by source."""

from datetime import timedelta
from functools import cache
from itertools import groupby

from msgspec import Struct

from tares.core.time import MINUTE, Window, floor_to
from tares.report.status import active
from tares.state.ledger import Ledger

LEGEND = {
    "watched": "Watched",
    "quiet": "Skipped as quiet",
    "finding": "Finding",
    "unreviewed": "Unreviewed",
    "missed": "Not watched",
}
# Where triggers or minutes share a cell, it shows the latest in this list: trouble is never averaged away.
_RANKED = ("none", "quiet", "watched", "finding", "unreviewed", "missed")
_NONE, _UNREVIEWED, _MISSED = map(_RANKED.index, ("none", "unreviewed", "missed"))
_RANK = {name: rank for rank, name in enumerate(_RANKED)} | {"blind": _MISSED, "gap": _MISSED}
_CELL_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180)
_MOST_CELLS = 72


class Stretch(Struct, frozen=True):
    coverage: str
    cells: int
    window: Window


class Strip(Struct, frozen=True):
    stretches: list[Stretch]
    missed: timedelta
    unreviewed: timedelta


class Coverage(Struct, frozen=True):
    window: Window
    cells: int
    strips: dict[str, Strip]
    """By source."""


def coverage_of(ledger: Ledger, longest: timedelta) -> Coverage | None:
    if not ledger.watched:
        return None
    end = floor_to(max(ledger.watched_until(), ledger.watched[-1].window.end), MINUTE)
    start = max(floor_to(min(entry.window.start for entry in ledger.watched), MINUTE), end - longest)
    window = Window(min(start, end - MINUTE), end)
    minutes = window.length // MINUTE
    size = next(size for size in _CELL_MINUTES if minutes <= size * _MOST_CELLS)
    lanes = _painted(ledger, window)
    in_use = {name for trigger, _ in active(ledger.outline) for name in trigger.sources}
    older = {entry.source for entry in ledger.watched if entry.window.end <= window.start}
    strips = {
        name: _strip(_merged(lanes[name], older=name in older, in_use=name in in_use), window, size)
        for name in (source.name for source in ledger.outline.sources)
        if name in lanes
    }
    return Coverage(window, -(-minutes // size), strips) if strips else None


def _painted(ledger: Ledger, window: Window) -> dict[str, dict[str, bytearray]]:
    """A rank for each minute, by source and agent."""
    lanes: dict[str, dict[str, bytearray]] = {}
    for entry in ledger.watched:
        if part := entry.window.overlap(window):
            agents = lanes.setdefault(entry.source, {})
            if entry.agent not in agents:
                agents[entry.agent] = bytearray(window.length // MINUTE)
            first, last = (part.start - window.start) // MINUTE, (part.end - window.start) // MINUTE
            lane = agents[entry.agent]
            lane[first:last] = lane[first:last].translate(_painting(_RANK[entry.coverage]))
    return lanes


@cache
def _painting(new: int) -> bytes:
    """What each rank becomes when a later window overlaps it: a look mends trouble, and undoes no earlier look."""
    if new == _MISSED:
        return bytes(old or new for old in range(256))
    return bytes(new if old >= _UNREVIEWED else max(old, new) for old in range(256))


def _merged(agents: dict[str, bytearray], *, older: bool, in_use: bool) -> bytes:
    """A minute that nobody recorded was missed, unless it is before the first look or waits for the next."""
    lanes = list(agents.values())
    minutes = bytes(lanes[0] if len(lanes) == 1 else map(max, *lanes))
    none = bytes([_NONE])
    first = 0 if older else len(minutes) - len(minutes.lstrip(none))
    last = max(len(minutes.rstrip(none)), first) if in_use else len(minutes)
    return minutes[:first] + minutes[first:last].replace(none, bytes([_MISSED])) + minutes[last:]


def _strip(minutes: bytes, window: Window, size: int) -> Strip:
    stretches = []
    start = window.start
    for rank, same in groupby(max(minutes[at : at + size]) for at in range(0, len(minutes), size)):
        cells = len(list(same))
        end = min(start + cells * size * MINUTE, window.end)
        stretches.append(Stretch(_RANKED[rank], cells, Window(start, end)))
        start = end
    return Strip(stretches, minutes.count(_MISSED) * MINUTE, minutes.count(_UNREVIEWED) * MINUTE)
