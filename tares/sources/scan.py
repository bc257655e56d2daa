"""Streams blocks of log files through DuckDB into tables of events."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

import duckdb
import pyarrow

from tares.core.time import Window
from tares.sources.columns import Plan
from tares.sources.engine import cursor
from tares.sources.sql import during, literal

_BYTES_PER_TABLE = 512 << 20
_table_numbers = itertools.count()


@dataclass
class Block:
    """A stretch of one file, and what scanning found in it."""

    start: int
    end: int
    first: datetime | None = None
    last: datetime | None = None
    events: int = 0
    unreadable: int = 0
    stray: int = 0
    """The unreadable lines that are not indented, so that a stack trace counts once."""
    trailing: int = 0
    """The stray lines after the last event."""
    example: str | None = None


@dataclass(frozen=True)
class Piece:
    plan: Plan
    path: str
    block: Block
    table: pyarrow.Table


@dataclass(frozen=True)
class Part:
    """A table of events. Only those in its window count: the others may be in another part too."""

    table: str
    window: Window
    plan: Plan


def scan(pieces: Iterable[Piece], window: Window, timezone: str, keep: Callable[[Part], None]) -> None:
    """Fills in each piece's block. Neighbours with the same plan share a query, however many files they are in."""
    # Having once freed this much, glibc keeps the memory of blocks for the next instead of mapping it anew.
    bytes(16 << 20)
    volume, table_number, block = 0, 0, None

    def batch_of(piece: Piece) -> tuple[str, pyarrow.Schema, int]:
        nonlocal volume, table_number, block
        if piece.block is not block:
            table_number, block = volume // _BYTES_PER_TABLE, piece.block
        volume += piece.table.nbytes
        return piece.plan.sql, piece.table.schema, table_number

    for _, batch in itertools.groupby(pieces, batch_of):
        keep(_scan_batch(batch, window, timezone))


def _scan_batch(pieces: Iterator[Piece], window: Window, timezone: str) -> Part:
    first = next(pieces)
    blocks: list[Block] = []
    failures: list[BaseException] = []
    schema = first.table.schema.append(pyarrow.field("block", "int32")).append(pyarrow.field("path", "string"))

    def batches() -> Iterator[pyarrow.RecordBatch]:
        try:
            for piece in itertools.chain([first], pieces):
                if not blocks or blocks[-1] is not piece.block:
                    blocks.append(piece.block)
                for batch in piece.table.to_batches():
                    tags = [pyarrow.scalar(len(blocks) - 1, "int32"), pyarrow.scalar(piece.path)]
                    columns = [*batch.columns, *(pyarrow.repeat(tag, len(batch)) for tag in tags)]
                    yield pyarrow.record_batch(columns, schema=schema)
        except Exception as error:  # DuckDB would flatten it into a message of its own.
            failures.append(error)

    table = f"events_{next(_table_numbers)}"
    with cursor() as db:
        # The plan is already in its best order; the optimizer would take longer than a small file does.
        db.execute(f"SET SESSION TimeZone = {literal(timezone)}; PRAGMA disable_optimizer")
        db.register("blocks", pyarrow.RecordBatchReader.from_batches(schema, batches()).__arrow_c_stream__())
        db.execute(f"CREATE TABLE {table} AS {first.plan.sql}")
        db.execute("SET SESSION TimeZone = 'UTC'; PRAGMA enable_optimizer")
        if failures:
            db.execute(f"DROP TABLE {table}")
            raise failures[0]
        if _take_stock(db, table, blocks, window) < sum(block.events for block in blocks) / 2:
            db.execute(f"CREATE OR REPLACE TABLE {table} AS FROM {table} WHERE {during(window)}")
    return Part(table, window, first.plan)


def _take_stock(db: duckdb.DuckDBPyConnection, table: str, blocks: list[Block], window: Window) -> int:
    """Returns how many events are in the window."""
    rows = db.execute(
        f"""SELECT block, min(time), max(time), count(time), count(unreadable), count(*) FILTER ({during(window)})
            FROM {table} GROUP BY block"""
    ).fetchall()
    for number, *found, _ in rows:
        block = blocks[number]
        block.first, block.last, block.events, block.unreadable = found
    if any(block.unreadable for block in blocks):
        stray = "NOT regexp_matches(unreadable, '^\\s')"
        for number, *found in db.execute(
            f"""SELECT block, count(*) FILTER ({stray}), count(*) FILTER ({stray} AND position > coalesce(read, -1)),
                       arg_min(left(unreadable, 20000), position)
                FROM {table} LEFT JOIN (SELECT block, max(position) AS read FROM {table} WHERE time NOTNULL GROUP BY 1)
                USING (block) WHERE unreadable NOTNULL GROUP BY block"""
        ).fetchall():
            blocks[number].stray, blocks[number].trailing, blocks[number].example = found
    return sum(row[-1] for row in rows)
