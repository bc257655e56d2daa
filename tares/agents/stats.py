"""The `stats` tool: counts, error rates and percentiles per label value, against the window before, with onsets."""

from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from math import ceil

import pyarrow
import pyarrow.compute

from tares.agents import arguments
from tares.agents.inquiry import Inquiry, Query, describe
from tares.agents.read import take_turns
from tares.agents.tool import STRING, STRINGS, Json
from tares.catalog.model import PATTERN
from tares.core.errors import SourceError
from tares.core.text import one_line, plural
from tares.core.time import MINUTE, rfc3339
from tares.sources.rollup import Group, Rollup, Spread, groups
from tares.sources.seam import Reader

DESCRIPTION = "Counts, error rate, percentiles and onset per label or pattern."
PARAMETERS = {
    "by": STRING,
    "where": {"type": "object"},
    "window": STRING,
    "top": {"type": "integer"},
    "sources": STRINGS,
}

DEFAULT_ROWS = 10
MOST_ROWS = 40
MOST_LABELS = 3
MOST_MEASURES = 4
MOST_STEPS = 240
FEWEST_ERRORS_IN_A_RISE = 3
RISE = 1.5
"""How many times its earlier level an error rate or a p95 must reach to be given an onset."""

Key = tuple[str | None, ...]


def stats(inquiry: Inquiry, given: Json) -> str:
    query = inquiry.query(given)
    by = arguments.names(given.get("by"))[:MOST_LABELS] or [inquiry.assignment.label]
    query.require(by if given.get("by") else (), [PATTERN, "level"])
    top = arguments.count(given.get("top") or given.get("limit"), DEFAULT_ROWS, MOST_ROWS)
    heading = f"By {', '.join(by)}, {query}. In brackets: the equally long window before."
    return "\n".join([*query.remarks, heading, *chain(*(_table(reader, query, by, top) for reader in query.readers))])


def _table(reader: Reader, query: Query, by: Sequence[str], top: int) -> list[str]:
    filters, measures = query.filters_for(reader), reader.measures[:MOST_MEASURES]
    step = MINUTE * ceil(query.window.length / MINUTE / MOST_STEPS)
    rollup = reader.rollup(query.window, by, filters, measures=measures, step=step)
    now = {group.key: group for group in groups(rollup)}
    earlier = query.window.before()
    comparable = _holds(reader, query)
    before = groups(reader.rollup(earlier, by, filters, measures=measures, step=step)) if comparable else []
    was = {group.key: group for group in before}
    keys = _ranked(now, was)
    if not keys:
        return [f"{reader.source.name}: no events.{query.hint}"]
    steps = groups(_only(rollup, keys[:top]), per_step=True)
    title = f"{describe([reader])}: {plural(sum(group.events for group in now.values()), 'event')}"
    title += "" if comparable else "; the window before is not held in full, so nothing is compared"
    title += "; patterns are estimated from a sample" if PATTERN in by and reader.estimates_patterns else ""
    rows = [
        _row(key, now.get(key), was.get(key), comparable, [one for one in steps if one.key == key])
        for key in keys[:top]
    ]
    if rest := keys[top:]:
        events = sum(now[key].events for key in rest if key in now)
        rows.append(f"Left out: {len(rest):,} more with {plural(events, 'event')}; raise top or narrow where.")
    return [title, *rows]


def _holds(reader: Reader, query: Query) -> bool:
    earlier = query.window.before()
    try:
        # A log's first line seldom falls on the very start of a window.
        return reader.read(earlier).held_from <= earlier.start + earlier.length / 10
    except SourceError:
        return False


def _ranked(now: dict[Key, Group], was: dict[Key, Group]) -> list[Key]:
    """The most errors, the most time and the most events take turns, so that stray errors hide no slow query."""
    errors: dict[Key, float] = {key: group.errors for key, group in now.items() if group.errors}
    time = {key: max(one.sum for one in group.measures.values()) for key, group in now.items() if group.measures}
    events: dict[Key, float] = {key: group.events for key, group in (was | now).items()}
    rankings = (sorted(sizes, key=sizes.__getitem__, reverse=True) for sizes in (errors, time, events))
    return list(dict.fromkeys(take_turns(rankings)))


def _only(rollup: Rollup, keys: Sequence[Key]) -> Rollup:
    def narrowed(table: pyarrow.Table) -> pyarrow.Table:
        for position, values in enumerate(zip(*keys, strict=True) if table.num_rows else ()):
            column = table[f"by_{position}"]
            table = table.filter(pyarrow.compute.is_in(column, pyarrow.array(values, column.type)))
        return table

    return Rollup(rollup.by, narrowed(rollup.counts), narrowed(rollup.histograms))


def _row(key: Key, now: Group | None, was: Group | None, comparable: bool, steps: list[Group]) -> str:
    name = " / ".join("(none)" if value is None else one_line(value, 160) for value in key)
    if now is None:
        return f"- {name}: no events ({was.events:,}, the last at {_clock(was.last)})" if was else ""
    parts = [plural(now.events, "event") + (f" ({was.events if was else 0:,})" if comparable else "")]
    parts.append(f"{plural(now.errors, 'error')}, {_rate(now):.1%}" + (f" ({_rate(was):.1%})" if was else ""))
    if onset := _error_onset(now, was, steps):
        parts.append(f"onset {_clock(onset)}")
    elif now.first_error:
        parts.append(f"first error {_clock(now.first_error)}")
    for measure, spread in now.measures.items():
        parts.append(_spread(measure, spread, was.measures.get(measure) if was else None, steps))
    return f"- {name}: {'; '.join(parts)}"


def _spread(measure: str, now: Spread, was: Spread | None, steps: list[Group]) -> str:
    said = f"{measure} p50 {now.p50:g} p95 {now.p95:g} p99 {now.p99:g} max {now.max:g} total {now.sum:g}"
    said += f" (p50 {was.p50:g} p95 {was.p95:g})" if was else ""
    measured = [step for step in steps if measure in step.measures]
    levels = [step.measures[measure].p95 for step in measured]
    usual = was.p95 if was else min(levels)
    if now.p95 > RISE * usual and (start := _start_of_rise([level - (usual + now.p95) / 2 for level in levels])) >= 0:
        said += f", onset {_clock(measured[start].first)}"
    return said


def _error_onset(now: Group, was: Group | None, steps: list[Group]) -> datetime | None:
    usual = _rate(was) if was else 0.0
    if now.errors < FEWEST_ERRORS_IN_A_RISE or _rate(now) <= RISE * usual:
        return None
    start = _start_of_rise([step.errors - step.events * (usual + _rate(now)) / 2 for step in steps])
    return steps[start].first_error if start >= 0 else None


def _start_of_rise(excess: Sequence[float]) -> int:
    """Where the stretch with the largest sum begins, so that a stray early error is no onset; -1 without one."""
    best, best_start, running, start = 0.0, -1, 0.0, 0
    for position, value in enumerate(excess):
        if running <= 0:
            running, start = 0.0, position
        running += value
        if running > best:
            best, best_start = running, start
    return best_start


def _rate(group: Group) -> float:
    return group.errors / group.events


def _clock(moment: datetime) -> str:
    return rfc3339(moment.replace(microsecond=0))
