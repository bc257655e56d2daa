"""Where a log keeps the id that the lines of one request share."""

import re

from tares.sources.formats.layout import Fields, Head
from tares.sources.sql import NO_TEXT, Query, first_of

_FIELD = re.compile(r"(?i)(?:^|[./])(?:x.)?(?:b3.)?(?:trace|request|req|correlation).?id$|^@tr$|/trace$")
_PARENT_FIELD = re.compile(r"(?i)(?:^|\.)traceparent$")
_IN_TEXT = (
    r"(?i)\b(?:trace|request|req|correlation)[ _.-]?id[\"']?[=: ]+[\"'\[]?([\w-]{8,})",
    r"\b([0-9a-f]{32})[-,][0-9a-f]{16}\b",  # A W3C traceparent, and Spring's [trace-span]
)
_SHORTEST = 8
_LINES_WITH_ONE = 0.05


def trace_id(query: Query, fields: Fields, message: str, head: Head) -> str:
    """The head of the file decides where to look, so that a log without ids is never searched for them."""
    # A trace follows a request through all services, and a request id often through only one.
    names = sorted(filter(_FIELD.search, dict.fromkeys(fields.names)), key=lambda name: "trace" not in name.lower())
    options = [fields.lookup(name) for name in names[:3]]
    options += [f"split_part({fields.lookup(name)}, '-', 2)" for name in fields.names if _PARENT_FIELD.search(name)][:1]
    if not options:
        options = [query.captured(message, regex, 1) for regex in _IN_TEXT if _is_common(regex, head)]
    return first_of(NO_TEXT, *(_real(query.let(option)) for option in options if option != NO_TEXT))


def _is_common(regex: str, head: Head) -> bool:
    lines = [line[:1000] for line in head.lines if not line[0].isspace()]
    return sum(map(bool, map(re.compile(regex).search, lines))) > _LINES_WITH_ONE * len(lines)


def _real(text: str) -> str:
    """Outside a request, loggers write `-`, `N/A` or zeros."""
    return f"CASE WHEN strlen({text}) >= {_SHORTEST} AND NOT prefix({text}, '{'0' * 24}') THEN {text} END"
