"""The line inside a container's or syslog's envelope. Its format may differ from one line to the next."""

from dataclasses import replace

from tares.sources.formats import json_lines, logfmt, postgres, text, user_regex, web
from tares.sources.formats.layout import Fields, Head, Parse, merged
from tares.sources.sql import Query, first_of, matches

LINE_FORMATS: dict[str, tuple[str, Parse]] = {
    "json": (json_lines.LOOKS, json_lines.parse),
    "postgres": (postgres.LOOKS, postgres.stderr),
    "nginx_error": (web.NGINX_ERROR, web.nginx_error),
    "access": (web.ACCESS, web.access),
    "logfmt": (logfmt.LOOKS, logfmt.parse),
}
"""How a line of each format begins, and its parser."""


def looks(head: Head) -> dict[str, tuple[str, Parse]]:
    """The formats in the head, and JSON, as the most likely to turn up later."""
    if head.source.regex:
        return {"regex": (f".*?(?:{head.source.regex})", user_regex.parse)}
    candidates = LINE_FORMATS | {"text": (text.start_of(head), text.parse)}
    return {name: row for name, row in candidates.items() if name in ("json", head.source.format) or head.share(row[0])}


def parse(query: Query, line: str, head: Head) -> Fields:
    options, left = [], line
    for name, (regex, parser) in looks(head).items():
        taken = query.let(matches(left, f"^(?:{regex})"))
        fields = parser(query, query.let(f"CASE WHEN {taken} THEN {left} END"), head)
        parts = {part: f"CASE WHEN {taken} THEN {getattr(fields, part)} END" for part in ("message", "time")}
        options.append(replace(fields, **parts))  # type: ignore[arg-type]
        left = query.let(f"CASE WHEN NOT {taken} THEN {left} END")
        if name == "postgres":  # The later lines of a query arrive on their own.
            options.append(
                Fields(lookup=fields.lookup, dialect=f"CASE WHEN {matches(left, postgres.INDENT)} THEN 'postgres' END")
            )
    fields = merged(*options, text.untimed(query, left, head))
    return replace(
        fields,
        message=first_of(fields.message, line),
        sparse=len(options) > 1 and options[1].sparse and head.share(postgres.LOOKS) > 0.9,
    )
