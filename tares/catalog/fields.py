"""The labels and measures that a source has without declaring them."""

from msgspec import Struct

from tares.catalog.model import PATTERN, Source

EVENT_FIELDS = {"message", "level", "error", PATTERN}
"""What a filter can ask of any event."""
FINDING_LABELS = {"agent", "verdict"}


class Fields(Struct, frozen=True):
    labels: tuple[str, ...] = ()
    measures: tuple[str, ...] = ()


USUAL = Fields(("service", "status_code"), ("duration_ms",))
"""Found under their usual names. The labels only when the source declares none."""
BY_FORMAT = {
    "postgres": Fields(("database", "user"), ("duration_ms",)),
}
BY_TYPE = {
    "github": Fields(("kind", "repo", "workflow", "branch", "environment", "service", "status")),
    "alertmanager": Fields(("alertname", "severity", "service", "namespace", "instance")),
    "prometheus": Fields(("service", "job", "instance"), ("value",)),
    "loki": Fields(("service", "namespace")),
}
"""Each is a top-level field of the connector's events."""
_PARSED = ("file", "command", "loki")


def labels_of(source: Source) -> set[str]:
    """Every label that the source may turn out to have."""
    return {PATTERN, *(label.name for label in source.labels), *(n for own in _brought(source) for n in own.labels)}


def measures_of(source: Source) -> set[str]:
    return {*(measure.name for measure in source.measures), *(n for own in _brought(source) for n in own.measures)}


def _brought(source: Source) -> list[Fields]:
    brought = [BY_TYPE.get(source.type, Fields())]
    if source.type in _PARSED:
        brought += [Fields((), USUAL.measures) if source.labels else USUAL, *BY_FORMAT.values()]
    return brought
