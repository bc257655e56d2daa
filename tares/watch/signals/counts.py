"""The page's counts per label."""

from collections import Counter
from collections.abc import Iterator, Mapping

from tares.core.time import DAY
from tares.watch.assessment import Count, Question, Scope
from tares.watch.signals.cells import schedule_of


def counts_of(question: Question, by_key: Mapping[str, list[Count] | None]) -> dict[str, list[Count]]:
    """`by_key` has the counts for the key label, for the sources whose signals needed them anyway."""
    counts = {}
    for label in schedule_of(question).summary_by:
        now, before = Counter[str](), Counter[str]()
        for scope in question.scopes:
            known = by_key[scope.reader.source.name] if label == question.trigger.key_field else None
            for count in _counted(scope, label, question) if known is None else known:
                now[count.value] += count.now
                before[count.value] += count.before
        values = (Count(value, now[value], before[value]) for value in now)
        counts[label] = sorted(values, key=lambda count: (-abs(count.now - count.before), -count.now, count.value))
    return counts


def _counted(scope: Scope, label: str, question: Question) -> Iterator[Count]:
    for window in filter(None, (scope.window, scope.before)):
        rows = scope.reader.rollup(window, [label], question.trigger.filters, step=DAY).counts
        for value, events in zip(rows["by_0"].to_pylist(), rows["events"].to_pylist(), strict=True):
            if value:
                yield Count(value, events, 0) if window is scope.window else Count(value, 0, events)
