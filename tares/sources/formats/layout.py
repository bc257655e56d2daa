"""What a format hands to the scanner: how to cut a file into records, and SQL for each part of a record."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import pyarrow

from tares.catalog.model import Source
from tares.sources import times
from tares.sources.sql import NO_TEXT, NO_TIME, Query

FOLD = "\x1e"
"""Stands for a line break inside a record, until the record has been cut out."""
SAMPLE_LINES = 200


@dataclass(frozen=True)
class Head:
    """The start of a file, from which its format and field names are learned."""

    text: str
    source: Source
    now: datetime

    @cached_property
    def lines(self) -> list[str]:
        """Some from the very start, and some from all over."""
        lines = self.text.split("\n")
        half = SAMPLE_LINES // 2
        return [line for line in lines[:half] + lines[half :: len(lines) // half + 1] if line.strip()]

    def share(self, regex: str) -> float:
        """How many of the lines begin this way."""
        return sum(map(bool, map(re.compile(regex).match, self.lines))) / max(len(self.lines), 1)

    def of(self, lines: Iterable[str]) -> "Head":
        return Head("\n".join(lines), self.source, self.now)

    def time(self, query: Query, text: str) -> str:
        if not (spelling := self.source.time_format):
            return times.any_time(query, text, self.source.timezone)
        if re.search("%[YyGcs]", spelling):
            return times.formatted(text, spelling)
        return times.yearless(query.let(text), self.now, spelling)


@dataclass(frozen=True, kw_only=True)
class Fields:
    """SQL for the parts of a record. Each is text, except `time` and `noise`. Without a time it is unreadable."""

    lookup: Callable[[str], str]
    """Any field, by name."""
    names: Sequence[str] = ()
    """The fields known to exist."""
    time: str = NO_TIME
    message: str = NO_TEXT
    level: str = NO_TEXT
    status: str = NO_TEXT
    """An HTTP status, or a word such as `failed`."""
    outcome: str = NO_TEXT
    dialect: str = NO_TEXT
    """Which database wrote the message, if one did."""
    noise: str = "false"
    """True for headers and the like, which are neither events nor unreadable."""
    labels: dict[str, str] = field(default_factory=dict)
    measures: dict[str, str] = field(default_factory=dict)
    sparse: bool = False


def named(columns: dict[str, str]) -> Callable[[str], str]:
    return lambda name: columns.get(name, NO_TEXT)


Parse = Callable[[Query, str, Head], Fields]
"""Given the column that holds a record's text."""


class Layout:
    """One record per line. Subclasses cut files in other ways."""

    rows = """SELECT * EXCLUDE (lines), unnest(lines) AS line, unnest(range(len(lines))) AS position
              FROM (SELECT * EXCLUDE (text), string_split(text, chr(10)) AS lines FROM blocks)"""
    """Turns the tables of `tables` into a row per record, with at least `line` and `position`."""
    resumable = True
    """Whether a block can be read without those before it."""

    def __init__(self, name: str, parse: Parse) -> None:
        self.name = name
        self.parse = parse

    def cut(self, data: bytes) -> int:
        """Where the last record that may be unfinished begins; 0 when there is no such place."""
        return data.rfind(b"\n") + 1

    def fold(self, text: str) -> str:
        """The text with one record on each line."""
        return text

    def tables(self, text: str) -> Iterator[pyarrow.Table]:
        yield pyarrow.table({"text": pyarrow.array([self.fold(text)], pyarrow.string())})


class Multiline(Layout):
    """A record goes on until a line that begins like `start`."""

    rows = f"SELECT * REPLACE (replace(rtrim(line, '{FOLD}'), '{FOLD}', chr(10)) AS line) FROM ({Layout.rows})"

    def __init__(self, name: str, parse: Parse, start: str) -> None:
        super().__init__(name, parse)
        self._continuation = re.compile(f"\n(?!{start})")
        self._last_start = re.compile(f"(?s:.*)\n(?={start})".encode())

    def cut(self, data: bytes) -> int:
        found = self._last_start.match(data, 0, data.rfind(b"\n"))
        return found.end() if found else 0

    def fold(self, text: str) -> str:
        return self._continuation.sub(FOLD, text)
