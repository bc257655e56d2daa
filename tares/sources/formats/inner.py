"""The line inside a container's or syslog's envelope. Its format may differ from one line to the next."""

from dataclasses import replace

from tares.sources.formats import json_lines, logfmt, mysql, postgres, text, user_regex, web
from tares.sources.formats.layout import Fields, Head, Parse, merged
from tares.sources.sql import NO_TEXT, Query, first_of, matches

LINE_FORMATS: dict[str, tuple[str, Parse]] = {
    "json": (json_lines.LOOKS, json_lines.parse),
    "postgres": (postgres.LOOKS, postgres.stderr),
    "mysql_slow": (mysql.START, mysql.parse),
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
    """Each format gets the lines that look like it, and what is left is free text."""
    options, left, sparse = [], line, False
    for name, (regex, parser) in looks(head).items():
        taken = query.let(matches(left, f"^(?:{regex})"))
        fields = parser(query, query.let(f"CASE WHEN {taken} THEN {left} END"), head)
        message, dialect = (
            sql if sql == NO_TEXT else f"CASE WHEN {taken} THEN {sql} END" for sql in (fields.message, fields.dialect)
        )
        left = query.let(f"CASE WHEN NOT {taken} THEN {left} END")
        if name == "postgres":  # The later lines of a query arrive on their own.
            dialect = f"CASE WHEN {taken} OR {matches(left, postgres.INDENT)} THEN 'postgres' END"
        options.append(replace(fields, message=message, dialect=dialect))
        sparse = sparse or (fields.sparse and head.share(regex) > 0.9)
    fields = merged(*options, text.untimed(query, left, head))
    return replace(fields, message=first_of(fields.message, line), sparse=sparse)


def continues(head: Head, prefix: str = "") -> str:
    """How a line begins that belongs to the one before. JSON takes no such line: it would no longer parse."""
    starts = "|".join(regex for regex, _ in looks(head).values())
    not_after_json = r"(?<!\}\n)" if head.objects else ""
    return f"{not_after_json}(?>{prefix})(?!{starts})"
