"""One event on one line, as an agent reads it."""

from tares.core.records import Line
from tares.core.text import clip, one_line

_LABELS_SHOWN = 6


def show_line(line: Line, limit: int = 300) -> str:
    """At most `limit` characters. The id comes first, so that a cut never costs the citation."""
    labels = [f"{one_line(name, 30)}={one_line(value, 40)}" for name, value in line.labels.items()]
    measures = [f"{one_line(name, 30)}={value:.6g}" for name, value in line.measures.items()]
    head = [f"[{line.id}]", f"{line.time:%H:%M:%S}", *["ERROR"] * line.error, *[f"x{line.count}"] * (line.count > 1)]
    facts = clip(" ".join([*labels[:_LABELS_SHOWN], *measures[:_LABELS_SHOWN]]), max(limit // 3, 2))
    return clip(" ".join(filter(None, [*head, facts and f"{facts} |", one_line(line.message, limit)])), limit)
