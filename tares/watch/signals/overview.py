"""The page's plain parts: counts per label, and the newest lines."""

from collections import Counter

from tares.core.records import Line
from tares.core.time import DAY, MINUTE, Window
from tares.sources.engine import cursor
from tares.watch.assessment import Count, Question, Scope
from tares.watch.signals.cells import schedule_of
from tares.watch.signals.entities import is_muted

_RECENT = 3


def counts_of(question: Question) -> dict[str, list[Count]]:
    counts = {}
    for label in schedule_of(question).summary_by:
        now, before = Counter[str](), Counter[str]()
        for scope in question.scopes:
            now.update(_events(scope, scope.window, label, question))
            before.update(_events(scope, scope.before, label, question))
        values = (Count(value, now[value], before[value]) for value in now.keys() | before.keys())
        counts[label] = sorted(values, key=lambda count: (-abs(count.now - count.before), -count.now, count.value))
    return counts


def recent_lines(question: Question) -> tuple[Line, ...]:
    lines: list[Line] = []
    for scope in question.scopes:
        last_minute = scope.window.overlap(Window(scope.window.end - MINUTE, scope.window.end))
        # Sorting the last minute is much less work than sorting the window, and is usually enough.
        for window in filter(None, (last_minute, scope.window)):
            newest = scope.reader.sample(window, question.trigger.filters, _RECENT, pick="newest").lines
            if len(newest) == _RECENT:
                break
        lines += (line for line in newest if not is_muted(line, question.mutes))
    return tuple(sorted(lines, key=lambda line: line.time))


def _events(scope: Scope, window: Window | None, label: str, question: Question) -> dict[str, int]:
    if window is None:
        return {}
    db = cursor()
    db.register("counts", scope.reader.rollup(window, [label], question.trigger.filters, step=DAY).counts)
    return dict(db.execute("SELECT by_0, sum(events) FROM counts WHERE by_0 <> '' GROUP BY by_0").fetchall())
