"""One JSON object a line, from any logger."""

from collections.abc import Sequence
from dataclasses import replace

from tares.sources.blocks import COLOURS
from tares.sources.formats import postgres
from tares.sources.formats.layout import Fields, Head, merged
from tares.sources.formats.usual import by_usual_names
from tares.sources.sql import NO_TEXT, Query, first_of, literals, replaced

LOOKS = r'\s*\{\s*"'
_TEMPLATES = {"@mt": "", "MessageTemplate": "/Properties"}
# Most logs have no status at all, so a line is searched for one only when it holds one of these.
_HINTS = {"status": ("tatus", "response_code"), "outcome": ("conclusion",)}
_ALWAYS_SEARCHED = ("time", "message", "level")


def _pointers(name: str) -> list[str]:
    """A dot may part two levels or belong to a key, as in kubernetes.labels."app.kubernetes.io/name"."""
    parts = name.replace("~", "~0").replace("/", "~1").split(".")
    return ["/" + "/".join([*parts[:depth], ".".join(parts[depth:])]) for depth in range(len(parts))]


class JsonObject:
    """Fields of the JSON in a column, all taken out in one parse."""

    def __init__(self, query: Query, text: str) -> None:
        self._text = text
        self._wanted: list[str] = []
        self._values = query.let(lambda: self._extract(self._wanted or ["/"]))

    def _extract(self, pointers: Sequence[str]) -> str:
        # TRY redoes a batch row by row when one fails, so lines that plainly are not JSON stay out of it.
        whole = f"suffix({self._text}, '}}') OR suffix(rtrim({self._text}, ' ' || chr(9) || chr(10)), '}}')"
        return f"CASE WHEN {whole} THEN TRY(json_extract_string({self._text}, [{literals(pointers)}])) END"

    def get(self, name: str) -> str:
        self._wanted += [pointer for pointer in _pointers(name) if pointer not in self._wanted]
        return first_of(*(f"{self._values}[{self._wanted.index(pointer) + 1}]" for pointer in _pointers(name)))

    def search(self, role: str, names: Sequence[str]) -> str:
        found = self._extract([pointer for name in names for pointer in _pointers(name)])
        found = f"list_filter({found}, lambda value: value <> '' AND NOT prefix(value, '{{'))[1]"
        if role in _HINTS:
            hinted = " OR ".join(f"contains({self._text}, '{hint}')" for hint in _HINTS[role])
            return f"CASE WHEN {hinted} THEN {found} END"
        return found if role in _ALWAYS_SEARCHED else NO_TEXT


def parse(query: Query, line: str, head: Head) -> Fields:
    record, seen = JsonObject(query, line), head.examples

    def get(name: str) -> str:
        if name == "MESSAGE":
            return _from_bytes(query.let(record.get(name)))
        if name in _TEMPLATES:
            return _rendered(query.let(record.get(name)), line, _TEMPLATES[name])
        return record.get(name)

    fields = by_usual_names(query, line, head, get, seen, record.search)
    if "@t" in seen:  # Serilog leaves out the level of information, and a search for one on every line is slow.
        return replace(fields, level=f"coalesce({get('@l')}, CASE WHEN {line} NOTNULL THEN 'info' END)")
    if "record.error_severity" in seen:  # CloudNativePG
        return replace(
            merged(postgres.from_record(query, head, lambda name: get(f"record.{name}")), fields),
            time=fields.time,
            sparse=True,
        )
    if "error_severity" in seen and seen.keys() & {"session_id", "backend_type", "line_num", "log_time"}:
        return postgres.from_record(query, head, get)
    return fields


def _from_bytes(value: str) -> str:
    """journald writes a message with control characters as a list of bytes."""
    hexes = f"list_transform(TRY_CAST({value} AS UTINYINT[]), lambda byte: printf('%02x', byte))"
    text = replaced(f"decode(unhex(array_to_string({hexes}, '')), 'replace')", COLOURS.pattern, "")
    return f"coalesce(CASE WHEN regexp_full_match({value}, '\\[[0-9, ]{{8,}}\\]') THEN {text} END, {value})"


def _rendered(template: str, line: str, properties: str) -> str:
    """Serilog's "Hello, {User}", with the properties filled in."""
    holes = f"regexp_extract_all({template}, '\\{{[@$]?\\w+(?:[,:][^{{}}]*)?\\}}')[:20]"
    value = f"json_extract_string({line}, '{properties}/' || regexp_extract(hole, '\\w+'))"
    return f"list_reduce({holes}, lambda text, hole: replace(text, hole, coalesce({value}, hole)), {template})"
