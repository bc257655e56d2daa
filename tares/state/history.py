"""Every run and finding there has been: sealed days from Parquet, the rest from the ledger."""

from collections.abc import Iterable
from typing import TypeVar

from msgspec.structs import replace

from tares.core.records import Finding, Run
from tares.state.days import Days
from tares.state.ids import day_of
from tares.state.ledger import Ledger
from tares.state.sealing import table_path
from tares.state.store import Store

Record = TypeVar("Record", bound=Run | Finding)


def all_runs(store: Store, ledger: Ledger, since: str = "") -> list[Run]:
    """Oldest first, from the day `since` on."""
    return _gather(store, "runs", Run, ledger.runs.values(), since)


def all_findings(store: Store, ledger: Ledger, since: str = "") -> list[Finding]:
    return _gather(store, "findings", Finding, ledger.findings.values(), since)


def with_evidence(store: Store, finding: Finding) -> Finding:
    return replace(finding, evidence=store.evidence(finding.id).lines)


def _gather(store: Store, table: str, kind: type[Record], in_ledger: Iterable[Record], since: str) -> list[Record]:
    sealed: list[Record] = []
    if paths := [table_path(store.directory, table, day) for day in Days(store.directory).sealed() if day >= since]:
        from tares.state.tables import read_tables

        sealed = read_tables(paths, kind)
    found = {record.id: record for record in [*sealed, *in_ledger]}
    return [record for name, record in found.items() if (day_of(name) or "") >= since]
