"""The Activity page's entries: each run with those it led to, and the ticks that had no run."""

from datetime import datetime
from itertools import groupby

from msgspec import Struct

from tares.core.records import Finding, Run
from tares.state.ledger import Ledger, Tick


class Row(Struct, frozen=True):
    run: Run
    findings: list[Finding]
    status: str
    """`finding` or `no_op` for a run that ended well, else how it ended."""
    entities: list[str]

    @property
    def has_page(self) -> bool:
        return self.status not in ("no_op", "capped") or (self.status == "capped" and self.run.calls > 0)


class Thread(Struct, frozen=True):
    time: datetime
    rows: list[Row]
    """A run and its descendants in order; none for a tick that woke no agent."""
    problems: tuple[str, ...] = ()

    @property
    def quiet(self) -> bool:
        return not self.problems and all(row.status == "no_op" and not row.run.parent for row in self.rows)


class Lull(Struct, frozen=True):
    """Quiet threads in a row, newest first."""

    threads: list[Thread]
    ticks: int


def rows_of(ledger: Ledger) -> dict[str, Row]:
    found: dict[str, list[Finding]] = {}
    for finding in ledger.findings.values():
        found.setdefault(finding.run, []).append(finding)
    return {run.id: _row(run, found.get(run.id, [])) for run in ledger.runs.values()}


def activity_of(ledger: Ledger, rows: dict[str, Row]) -> list[Thread | Lull]:
    """Newest first."""
    thread_of: dict[str | None, Thread] = {}
    threads = []
    for row in rows.values():
        if (thread := thread_of.get(row.run.parent)) is None:
            threads.append(thread := Thread(row.run.started, []))
        thread.rows.append(row)
        thread_of[row.run.id] = thread
    explained = {row.run.started for row in rows.values() if row.status not in ("no_op", "finding")}
    ran = {row.run.started for row in rows.values()}
    for tick in ledger.ticks:
        problems = () if tick.finished and tick.now in explained else _problems(tick)
        if tick.command == "tick" and (problems or tick.now not in ran):
            threads.append(Thread(tick.now, [], problems))
    entries: list[Thread | Lull] = []
    for quiet, same in groupby(sorted(threads, key=lambda thread: thread.time)[::-1], lambda thread: thread.quiet):
        together = list(same)
        entries += [Lull(together, len({thread.time for thread in together}))] if quiet else together
    return entries


def _row(run: Run, findings: list[Finding]) -> Row:
    status = (run.outcome or "no_op") if run.status == "ok" else run.status
    entities = [finding.entity for finding in findings] or ([run.entity] if run.entity else [])
    return Row(run, findings, status, entities)


def _problems(tick: Tick) -> tuple[str, ...]:
    return tick.problems if tick.finished else ("The tick was interrupted before it finished.",)
