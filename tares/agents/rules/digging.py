"""What rules can find out about one entity: its signals, the patterns that changed, and the changes before."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from tares.agents.assignment import Assignment, Workbench
from tares.catalog.model import PATTERN, Filter, Schedule, Trigger
from tares.core.errors import SourceError
from tares.core.records import Line, Signal
from tares.core.text import one_line, plural
from tares.core.time import DAY, HOUR, MINUTE, SECOND, Window
from tares.sources.rollup import Group, groups
from tares.sources.seam import Reader
from tares.watch.assessment import Question, Scope
from tares.watch.signals import assess
from tares.watch.signals.cells import ERRORS
from tares.watch.signals.changes import LOOK_BACK, changes_in, near, thing_of
from tares.watch.signals.entities import selector

_PATTERNS = 4
_LATELY = 10 * MINUTE


@dataclass(frozen=True)
class Shift:
    """One pattern since the onset, and in as long a time before it."""

    pattern: str
    now: Group | None
    before: Group | None


@dataclass(frozen=True)
class Dug:
    during: Window
    compared: bool
    """Whether the source still holds the time before the onset."""
    shifts: Sequence[Shift]
    lines: Sequence[Line]
    changes: Sequence[Line] | None
    """None when the project records no changes."""


class Dig:
    def __init__(self, assignment: Assignment, entity: str, workbench: Workbench) -> None:
        self._assignment, self._entity, self._label = assignment, entity, assignment.label
        sources = workbench.catalog.sources_of(assignment.agent)
        self._readers = {source.name: workbench.readers[source.name] for source in sources}
        trigger = workbench.catalog.triggers.get(assignment.agent.trigger or "")
        self._filters = trigger.filters if trigger and not assignment.findings else ()
        self.troubles: list[str] = []

    def measure(self) -> list[Signal]:
        """For a run that was handed no signals: the whole window, or else its last minutes against the rest."""
        window = self._assignment.window
        for looked_at in dict.fromkeys([window, Window(max(window.start, window.end - _LATELY), window.end)]):
            scopes = tuple(self._scopes(looked_at))
            if not scopes:
                raise SourceError("; ".join(self.troubles) or "the agent's project has no source")
            schedule = Schedule(every=min(looked_at.length, _LATELY), summary_by=())
            trigger = Trigger(name="", sources=(), key_field=self._label, filters=self._filters, condition=schedule)
            found = assess(Question(trigger, scopes, window.end), None).signals
            if signals := [signal for signal in found if signal.entity == self._entity]:
                return signals
        return []

    def totals(self) -> str:
        counted: list[Group] = []
        for name, reader in self._readers.items():
            with self._reading(name):
                counted += groups(reader.rollup(self._assignment.window, (), self._own(name), step=DAY))
        events, errors = sum(group.events for group in counted), sum(group.errors for group in counted)
        return f"{plural(events, 'event')} and {plural(errors, 'error')} from {self._assignment.window}"

    def findings(self, signal: Signal) -> Dug:
        end = min(signal.latest + SECOND, self._assignment.now)
        during = Window(max(signal.onset, end - HOUR), max(end, signal.onset + SECOND))
        before = Window(signal.onset - max(during.length, MINUTE), signal.onset)
        shifts, lines, compared = list[Shift](), list[Line](), False
        if reader := self._readers.get(signal.source):
            with self._reading(signal.source):
                if reader.source.changes:
                    failed = reader.sample(during, [ERRORS], 200, pick="newest").lines
                    lines = [line for line in failed if thing_of(line, self._label)[0] == self._entity][-3:]
                else:
                    compared = reader.read(before).held_from <= before.start
                    shifts, lines = self._shifts(reader, signal, during, before)
        return Dug(during, compared, shifts, lines, self._changes(signal, lines))

    def _scopes(self, window: Window) -> Iterator[Scope]:
        span = window.span(self._assignment.window).span(window.before())
        for name, reader in self._readers.items():
            with self._reading(name):
                held = Window(reader.read(span).held_from, span.end)
                yield Scope(reader, window.overlap(held) or window, Window(span.start, window.start).overlap(held))

    def _shifts(self, reader: Reader, signal: Signal, during: Window, before: Window) -> tuple[list[Shift], list[Line]]:
        filters = self._own(signal.source)
        if signal.kind.startswith("error") or (signal.kind == "condition" and self._mostly_errors(reader, during)):
            filters.append(ERRORS)
        measures = [signal.measure] if signal.measure else []
        now, then = (
            {
                group.key[0] or "": group
                for group in groups(reader.rollup(w, [PATTERN], filters, measures=measures, step=DAY))
            }
            for w in (during, before)
        )

        def amount(group: Group | None) -> float:
            spread = group and group.measures.get(signal.measure or "")
            return spread.sum if spread else group.events if group and not measures else 0

        direction = -1 if signal.kind == "silent" else 1
        gains = {name: direction * (amount(now.get(name)) - amount(then.get(name))) for name in now | then}
        gained = sorted((name for name in gains if gains[name] > 0), key=lambda name: -gains[name]) or list(now)
        # The signal's own pattern was picked as the most telling, which in a stack trace is not the commonest.
        gained.sort(key=lambda name: one_line(name, len(signal.pattern or "") or 1) != signal.pattern)
        shifts = [Shift(name, now.get(name), then.get(name)) for name in gained[:_PATTERNS]]
        return shifts, [line for shift in shifts for line in self._example(reader, shift, filters)]

    def _mostly_errors(self, reader: Reader, window: Window) -> bool:
        counted = groups(reader.rollup(window, (), self._own(reader.source.name), step=DAY))
        return any(group.errors * 10 >= group.events for group in counted)

    def _example(self, reader: Reader, shift: Shift, filters: Sequence[Filter]) -> list[Line]:
        """A pattern's first line since the onset, or its last if it stopped."""
        moment = shift.now.first if shift.now else shift.before.last if shift.before else self._assignment.now
        lines = reader.sample(Window(moment, moment + timedelta(milliseconds=1)), filters, 80, pick="oldest").lines
        return [line for line in lines if line.pattern == shift.pattern][:1]

    def _changes(self, signal: Signal, cited: Sequence[Line]) -> list[Line] | None:
        readers, reach = [], Window(signal.onset - LOOK_BACK, min(signal.onset + LOOK_BACK, self._assignment.now))
        for name, reader in self._readers.items():
            if reader.source.changes:
                with self._reading(name):
                    reader.read(reach)
                    readers.append(reader)
        others = [line for line in changes_in(readers, reach) if line.id not in {line.id for line in cited}]
        return list(near(others, self._label, self._entity, signal.onset)) if readers else None

    def _own(self, source: str) -> list[Filter]:
        return [*self._filters, *selector(self._label, self._entity, source)]

    @contextmanager
    def _reading(self, source: str) -> Iterator[None]:
        """One unreadable source leaves a remark on the run, and the others are still used."""
        try:
            yield
        except SourceError as error:
            if (trouble := f"{source} could not be read: {one_line(str(error), 200)}") not in self.troubles:
                self.troubles.append(trouble)
