"""A message's pattern: its first line with the variable parts masked, or its query without the literals."""

import re

from tares.sources.sql import replaced

PATTERN_LENGTH = 300
DIALECTS = ("postgres", "mysql")

_VARIABLE = "|".join(
    [
        r"\[[a-z][a-z0-9_-]*:[0-9a-f]{8}\]",
        r"[\w.+-]+@[\w-]+\.[\w.-]+",
        r"\?[\w%.\[\]-]+=[^\s\"]*",
        r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b",
        r"\b[a-f]{8,}\b",
        r"\w*[0-9]\w*(?:[.:,+-]\w*[0-9]\w*)*",
    ]
)
_QUERY_PREFIX = r"^(?:duration: [0-9.?]+ ms\s+)?(?:statement|(?:execute|parse|bind) [^:]*|plan:\s+Query Text):\s*"
_STRING = r"'(?:[^'\\]|\\.|'')*(?:'|$)"
_NUMBER = r"\b(?:0x[0-9a-fA-F]+|[0-9]+(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?)\b"


def pattern_sql(message: str, dialect: str, status: str) -> str:
    """`dialect` is NULL unless a database wrote the message. An HTTP status that ends the message is kept."""
    head = f"split_part(ltrim(left({message}, {PATTERN_LENGTH * 2}), chr(10) || ' '), chr(10), 1)"
    text = replaced(head, _VARIABLE, "<*>")
    query = replaced(f"left({message}, 8000)", rf"{_QUERY_PREFIX}|(?s:\n(?:DETAIL|HINT|CONTEXT|STATEMENT):.*)", "")
    query = replaced(replaced(query, rf"(?s){_STRING}|\$[0-9]+|{_NUMBER}", "?"), r"(?s)(?:\s|/\*.*?\*/)+", " ")
    query = replaced(query, r"\( ?-?\?(?: ?, ?-?\?)* ?\)(?: ?, ?\( ?-?\?(?: ?, ?-?\?)* ?\))*", "(?)")
    return f"""CASE WHEN {dialect} IS NOT NULL THEN trim({query}, '; ')
        WHEN suffix({message}, ' ' || {status}) THEN regexp_replace({text}, ' <\\*>$', '') || ' ' || {status}
        ELSE {text} END"""


def without_literals(message: str, dialect: str) -> str:
    return re.sub(f"{_STRING}|{_NUMBER}", "?", message)
