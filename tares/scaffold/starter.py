"""The first catalog: triage on a schedule and a root-cause agent, over the user's logs or the repository's deploys."""

import glob
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from tares.catalog.model import Label
from tares.core.bundled import bundled
from tares.core.errors import SourceError, UsageError
from tares.core.time import DAY, format_duration
from tares.scaffold.render import render
from tares.sources.suggest import Suggestion, suggest

STRONG_MODELS = {"rules": None, "anthropic": "claude-sonnet-5-5", "openai": "gpt-6.1-sol"}
_SCHEMA = "catalog.schema.json"
_ROOM_FOR_RETRIES = 1.25
_ROTATION = re.compile(r"(?:\.\d{1,3}|(?<=log)[-.]\d{8,10})?(?:\.(?:gz|zst))?$")
_DATE = re.compile(r"20\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[-_T]?\d{2,6})*")
_DEPLOYS: dict[str, object] = {"name": "deploys", "type": "github", "labels": ["workflow", "environment", "status"]}


def study(logs: Sequence[Path], root: Path) -> list[Suggestion]:
    """One source for each log; a log's rotated and dated files count as one."""
    found: dict[str, Suggestion] = {}
    for pattern in dict.fromkeys(_whole_set(log, root) for log in logs):
        try:
            suggestion = suggest([pattern], root)
        except SourceError as error:
            raise UsageError(f"{error}. Nothing was written.") from None
        taken = {*found, "findings"}
        names = [suggestion.name, *(f"{suggestion.name}_{n}" for n in range(2, len(taken) + 2))]
        name = next(name for name in names if name not in taken)
        found[name] = replace(suggestion, name=name)
    return list(found.values())


def starter_files(logs: Sequence[Suggestion], every: timedelta, provider: str) -> dict[str, str]:
    catalog = render(
        "catalog.yaml",
        schema=_SCHEMA,
        provider=provider,
        strong_model=STRONG_MODELS[provider],
        every=format_duration(every),
        daily_cap=max(math.ceil(DAY / every * _ROOM_FOR_RETRIES), 20),
        sources=[_source(log) for log in logs] or [_DEPLOYS],
        watches=_watches(logs),
    )
    schema = (bundled("schema") / _SCHEMA).read_text(encoding="utf-8")
    return {"catalog/tares.yaml": catalog, f"catalog/{_SCHEMA}": schema}


def _whole_set(log: Path, root: Path) -> Path:
    """A pattern that also matches tomorrow's file, and today's once it has been rotated."""
    path = next((each for each in (root / log, log.absolute()) if each.exists()), None)
    if path is None:
        return root / log  # A pattern of the user's own, or a mistake that reading it will name.
    path = path.parent.resolve() / path.name
    inside = Path(glob.escape(str(path.relative_to(root) if path.is_relative_to(root) else path)))
    if path.is_dir():
        return inside / "*"
    pattern = _widened(path.name)
    # `app.json*` would take in `app.jsonl`, which is another log.
    alone = all(_widened(match.name) == pattern for match in path.parent.glob(pattern))
    return inside.with_name(pattern) if alone else inside


def _widened(name: str) -> str:
    return _DATE.sub("*", _ROTATION.sub("", glob.escape(name), count=1)).rstrip("*") + "*"


def _source(log: Suggestion) -> dict[str, object]:
    plain = all(label.field == label.name for label in log.labels)
    measures = {measure.name: measure.field for measure in log.measures}
    source = {
        "name": log.name,
        "type": "file",
        "path": log.path[0],
        "labels": [label.name for label in log.labels] if plain else {each.name: _origin(each) for each in log.labels},
        "measures": list(measures) if list(measures) == list(measures.values()) else measures,
        "changes": log.changes,
    }
    return {key: value for key, value in source.items() if value}


def _origin(label: Label) -> object:
    return label.field or {"const": label.const}


def _watches(logs: Sequence[Suggestion]) -> list[dict[str, object]]:
    """One trigger for each key field, since a trigger's sources must name their entities alike."""
    if not logs:
        return [{"suffix": "", "sources": ["deploys"], "key_field": "workflow", "summary_by": _DEPLOYS["labels"]}]
    by_key: dict[str, list[Suggestion]] = {}
    for log in logs:
        by_key.setdefault(log.key_field, []).append(log)
    return [
        {
            "suffix": f"-{alike[0].name}" if len(by_key) > 1 else "",
            "sources": [log.name for log in alike],
            "key_field": key,
            "summary_by": list(dict.fromkeys(label.name for log in alike for label in log.labels))[:3],
        }
        for key, alike in by_key.items()
    ]
