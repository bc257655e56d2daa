"""What a tick remembers about log files, so that the next can skip their past: offsets and times, never text."""

import hashlib
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import msgspec

from tares.core.time import Window
from tares.state.files import write_atomically

_PROBES = 32
_PROBE_BYTES = 512
_MOST_SPANS = 40


class Span(msgspec.Struct, frozen=True, array_like=True):
    """One or more blocks, and the times of their events."""

    start: int
    end: int
    first: datetime
    last: datetime

    def touches(self, window: Window) -> bool:
        return self.first < window.end and self.last >= window.start


class Entry(msgspec.Struct, frozen=True, array_like=True):
    size: int
    fingerprint: str
    spans: tuple[Span, ...]
    """Stretches that more lines at the end of the file cannot change."""
    whole: Span | None
    """All of the file, unless it ends in unreadable lines."""
    labels: tuple[str, ...]
    measures: tuple[str, ...]
    sparse: bool
    day: str | None
    """For times without a year: the day on which the year was guessed."""


class Index(msgspec.Struct):
    settings: str
    files: dict[str, Entry]
    sparse: bool = False
    """For when rotation leaves only an empty file, which shows no format."""


def fingerprint(path: Path, size: int) -> str:
    """Of the first `size` bytes: their start, their end, and places between. Modification times prove nothing."""
    digest = hashlib.sha256()
    reach = max(size - _PROBE_BYTES, 0)
    with path.open("rb", buffering=0) as file:
        for offset in sorted({reach * step // _PROBES for step in range(_PROBES + 1)}):
            file.seek(offset)
            digest.update(file.read(min(size, _PROBE_BYTES)))
    return digest.hexdigest()[:20]


def identity(path: Path) -> str:
    """The same when the file grows or rotation renames it."""
    with path.open("rb") as file:
        return hashlib.sha256(file.read(1024)).hexdigest()[:12]


def coarsened(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Fine near the end of the file, where the next window begins, and ever coarser towards its start."""
    merged: list[Span] = []
    spans = sorted(spans, key=lambda span: span.start)
    for span in spans:
        before = merged[-1] if merged else None
        small = before and (span.end - before.start) * _MOST_SPANS / 10 <= spans[-1].end - span.end
        if before and small and before.end == span.start:
            merged[-1] = Span(before.start, span.end, min(before.first, span.first), max(before.last, span.last))
        else:
            merged.append(span)
    return tuple(merged)


def load_index(path: Path, settings: str) -> Index:
    """Only a cache: when it is missing, damaged or for other settings, the files are read in full."""
    try:
        index = msgspec.json.decode(path.read_bytes(), type=Index)
    except (OSError, ValueError):
        return Index(settings, {})
    return index if index.settings == settings else Index(settings, {})


def save_index(path: Path, index: Index) -> None:
    if not (index.files or index.sparse):
        path.unlink(missing_ok=True)
        return
    write_atomically(path, msgspec.json.encode(index, order="sorted"))
