"""What a connector that fetches events is given, and what it hands back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tares.catalog.model import Source
from tares.core.time import Window


@dataclass(frozen=True)
class FetchContext:
    root: Path
    """The project's root."""
    scratch: Path
    """An empty folder for this fetch, removed when the command ends."""
    now: datetime
    give_up_at: float
    """On the monotonic clock."""


@dataclass(frozen=True)
class LogFile:
    path: Path
    name: str
    """What messages call it, and what labels with `path` are matched against."""


Fetch = Callable[[Source, Window, FetchContext], Sequence[LogFile]]
"""Writes all of a window's events to files, or raises SourceError. Events outside the window are cut off later."""


@dataclass(frozen=True)
class Connector:
    fetch: Fetch
    in_pieces: bool = True
    """Whether a long catch-up is worth splitting: False when asking for an hour costs as much as asking for a day."""
    sparse: bool | None = None
    format: str | None = None
    """The format of the files, when the connector decides it rather than the source."""
