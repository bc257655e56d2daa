"""A message's pattern: its first line with the variable parts masked, or its query without the literals."""

from tares.sources.literals import NUMBER, STATEMENT
from tares.sources.sql import NO_TEXT, matches, replaced

PATTERN_LENGTH = 300

_VARIABLE = "|".join(
    [
        r"\[[a-z][a-z0-9_-]*:[0-9a-f]{8}\]",  # a mask
        r"[\w.+-]+@[\w-]+\.[\w.-]+",
        r"\?[\w%.\[\]-]+=[^\s\"]*",  # a query string
        r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b",
        r"\b[a-f]{8,}\b",
        r"\w*[0-9]\w*(?:[.:,+-]\w*[0-9]\w*)*",
    ]
)
# An automatic plan follows its query, and differs from run to run.
_AROUND_QUERY = rf"^{STATEMENT}(?:\s*Query Text:)?|(?s:\n(?:DETAIL:|HINT:|CONTEXT:|STATEMENT:|[^\n]*\(cost=).*)"
_LITERAL = rf"(?s)'(?:[^']|'')*(?:'|$)|\$[0-9]+|{NUMBER}"
_LIST = r"\( ?-?\?(?: ?, ?-?\?)* ?\)"


def pattern_sql(message: str, dialect: str, status: str) -> str:
    """`dialect` is NULL unless a database wrote the message. An HTTP status that ends the message is kept."""
    head = f"split_part(ltrim(left({message}, {PATTERN_LENGTH * 2}), chr(10) || ' '), chr(10), 1)"
    text = replaced(head, _VARIABLE, "<*>")
    query = replaced(replaced(f"left({message}, 8000)", _AROUND_QUERY, ""), _LITERAL, "?")
    query = replaced(replaced(query, r"(?s)(?:\s|/\*.*?\*/|--[^\n]*)+", " "), f"{_LIST}(?: ?, ?{_LIST})*", "(?)")
    of_query = f"""WHEN {dialect} = 'mysql' OR ({dialect} = 'postgres' AND {matches(message, f"^{STATEMENT}")})
        THEN coalesce(nullif(trim({query}, '; '), ''), '(empty query)')"""
    return f"""CASE {of_query if dialect != NO_TEXT else ""}
        WHEN suffix({message}, ' ' || {status})
            THEN regexp_replace({text}, ' (<\\*>|[a-z_]+)$', '') || ' ' || {status}
        ELSE {text} END"""
