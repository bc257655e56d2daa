"""Turns the catalog into one that reads a case's logs, and nothing else."""

import json
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from tares.catalog.fields import BY_TYPE, Fields
from tares.catalog.model import Catalog, Label, Measure, Source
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
    brought = BY_TYPE.get(source.type, Fields())
    labels = {name: Label(name=name, field=name) for name in brought.labels} | {it.name: it for it in source.labels}
    measures = {name: Measure(name=name, field=name) for name in brought.measures}
    measures |= {measure.name: measure for measure in source.measures}
    if source.sparse is None and source.type != "file" and (connector := connector_for(source)):
        source = replace(source, sparse=connector.sparse)
    source = replace(source, type="file", path=logs.path, labels=(*labels.values(),), measures=(*measures.values(),))
    if logs.events is None:
        return source
    return replace(source, format="auto", regex=None, time=_TIME, time_format=None)


def _lines(entries: tuple[Events, ...]) -> Iterator[str]:
    timed = [(each.first + n * each.gap, each.fields) for each in entries for n in range(each.count)]
    for time, fields in sorted(timed, key=lambda event: event[0]):
        yield json.dumps({_TIME: rfc3339(time), **fields}) + "\n"
