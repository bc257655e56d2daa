"""The Activity page's entries: each run with those it led to, and the ticks that had no run."""

from datetime import datetime
from itertools import groupby

from msgspec import Struct

from tares.core.records import Finding, Run
from tares.core.time import DAY
from tares.state.ledger import Ledger


class Row(Struct, frozen=True):
    run: Run
    findings: list[Finding]
    status: str
    """`finding` or `no_op` for a run that ended well, else how it ended."""
    entities: list[str]

    @property
    def has_page(self) -> bool:
        return self.run.calls > 0 if self.status == "capped" else self.status != "no_op"


class Thread(Struct):
    time: datetime
    rows: list[Row]
    """A run and its descendants in order; none for a tick that woke no agent."""
    problems: list[str] = []
    """Of its tick, other than those that a run shows."""

    @property
    def routine(self) -> str | None:
        """The word for a thread that is folded with its like."""
        statuses = {row.status for row in self.rows}
        if self.problems or any(row.entities or row.run.woken_by != "schedule" for row in self.rows):
            return None
        return "quiet" if statuses <= {"no_op"} else "capped" if statuses == {"capped"} else None


class Stretch(Struct, frozen=True):
    """Threads in a row, newest first, which are folded when they are `routine`."""

    routine: str | None
    threads: list[Thread]
    shown: list[Thread]
    """Routine threads older than a day are only counted: a week of them would be most of the site."""

    @property
    def ticks(self) -> int:
        return len({thread.time for thread in self.threads})


def rows_of(ledger: Ledger) -> dict[str, Row]:
    rows = {run.id: Row(run, [], _status(run), [run.entity] if run.entity else []) for run in ledger.runs.values()}
    for finding in ledger.findings.values():
        rows[finding.run].findings.append(finding)
    for incident in ledger.incidents.values():
        for row in filter(None, map(rows.get, incident.runs)):
            if incident.entity not in row.entities:
                row.entities.append(incident.entity)
    return rows


def activity_of(ledger: Ledger, rows: dict[str, Row]) -> list[Stretch]:
    """Newest first."""
    threads = _threads(rows)
    last_at = {thread.time: thread for thread in threads}
    errors_at: dict[datetime, list[str]] = {}
    for row in rows.values():
        errors_at.setdefault(row.run.started, []).extend(filter(None, [row.run.error]))
    for tick in (tick for tick in ledger.ticks if tick.command == "tick"):
        problems = tick.problems if tick.finished else ("The tick was interrupted before it finished.",)
        unsaid = [text for text in problems if not any(error in text for error in errors_at.get(tick.now, ()))]
        if tick.now in last_at:
            last_at[tick.now].problems += unsaid
        elif unsaid or tick.now not in errors_at:
            threads.append(Thread(tick.now, [], unsaid))
    threads.sort(key=lambda thread: thread.time)
    stretches = [(routine, list(same)) for routine, same in groupby(reversed(threads), lambda each: each.routine)]
    yesterday = ledger.now - DAY
    return [
        Stretch(routine, same, [thread for thread in same if not routine or thread.time > yesterday])
        for routine, same in stretches
    ]


def _threads(rows: dict[str, Row]) -> list[Thread]:
    threads = []
    thread_of: dict[str | None, Thread] = {}
    for name, row in rows.items():
        if (thread := thread_of.get(row.run.parent)) is None:
            threads.append(thread := Thread(row.run.started, []))
        thread.rows.append(row)
        thread_of[name] = thread
    return threads


def _status(run: Run) -> str:
    return (run.outcome or "no_op") if run.status == "ok" else run.status
