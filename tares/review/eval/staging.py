"""Turns the catalog into one that reads a case's logs, and nothing else."""

import json
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from tares.catalog.fields import with_brought_fields
from tares.catalog.model import Catalog, Source
from tares.core.time import rfc3339
from tares.review.eval.cases import Case, Events, Logs
from tares.review.offline import Offline, offline
from tares.sources.connectors import connector_for

_TIME = "tares_time"


def stage(catalog: Catalog, case: Case, scratch: Path) -> Offline:
    """Inline logs are written into `scratch`."""
    if not case.logs:
        return offline(catalog)
    files = {name: _as_file(catalog.sources[name], logs) for name, logs in case.logs.items()}
    safe = offline(replace(catalog, sources=files))
    # Scratch is outside the project, so its paths go in after the check that keeps a case's own inside.
    sources = dict(safe.catalog.sources)
    for number, (name, logs) in enumerate(case.logs.items()):
        if not logs.path:
            file = scratch / f"inline-{number}.log"
            file.write_text(logs.text or "".join(_lines(logs.events or ())), encoding="utf-8", errors="replace")
            sources[name] = replace(sources[name], path=(str(file),))
    return replace(safe, catalog=replace(safe.catalog, sources=sources))


def _as_file(source: Source, logs: Logs) -> Source:
    """What a connector would have brought by itself has to be declared."""
    if source.sparse is None and source.type != "file" and (connector := connector_for(source)):
        source = replace(source, sparse=connector.sparse)
    source = replace(with_brought_fields(source), type="file", path=logs.path)
    if logs.events is None:
        return source
    return replace(source, format="auto", regex=None, time=_TIME, time_format=None)


def _lines(entries: tuple[Events, ...]) -> Iterator[str]:
    timed = [(each.first + n * each.gap, each.fields) for each in entries for n in range(each.count)]
    for time, fields in sorted(timed, key=lambda event: event[0]):
        yield json.dumps({_TIME: rfc3339(time), **fields}) + "\n"
