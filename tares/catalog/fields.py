"""The labels and measures that a source has without declaring them."""

from msgspec import Struct

from tares.catalog.model import PATTERN, Source

EVENT_FIELDS = {"message", "level", "error", PATTERN}
"""What a filter can ask of any event."""
FINDING_LABELS = {"agent", "verdict"}


class Fields(Struct, frozen=True):
    labels: tuple[str, ...] = ()
    measures: tuple[str, ...] = ()


BY_FORMAT = {
    "postgres": Fields(("database", "user"), ("duration_ms",)),
}
BY_TYPE = {
    "github": Fields(("repo", "workflow", "environment", "branch", "status")),
}


def labels_of(source: Source) -> set[str]:
    """Every label that the source may turn out to have."""
    return {PATTERN, *(label.name for label in source.labels), *(n for own in _brought(source) for n in own.labels)}


def measures_of(source: Source) -> set[str]:
    return {*(measure.name for measure in source.measures), *(n for own in _brought(source) for n in own.measures)}


def _brought(source: Source) -> list[Fields]:
    return [BY_TYPE[source.type]] if source.type in BY_TYPE else list(BY_FORMAT.values())
