"""PostgreSQL's three logs: stderr with any line prefix, csvlog and jsonlog."""

import re
from collections.abc import Callable
from dataclasses import replace

from tares.sources import times
from tares.sources.formats.layout import Fields, Head, Layout, Multiline, named
from tares.sources.formats.postgres_words import in_english
from tares.sources.formats.text import ISO
from tares.sources.sql import NO_TEXT, Query, first_of, literal, replaced

_LEVELS = "LOG|ERROR|FATAL|PANIC|WARNING|NOTICE|INFO|DEBUG[1-5]?"
_DETAILS = ("DETAIL", "HINT", "CONTEXT", "STATEMENT", "QUERY", "LOCATION")
_ANY_DETAIL = "|".join(_DETAILS)
INDENT = r"^(?:\t|#011)"
LOOKS = rf"(?:[^\n]{{0,250}}?[^A-Za-z\n])??(?:{_LEVELS}|{_ANY_DETAIL}):  \S"
_TIMED = ".*LOG:  duration: "
# Hopping from colon to colon is much faster than trying each name at each character.
_CONTINUES = rf"[ \t\n]|(?>(?:[^:\n]*+:){{1,12}}?  )(?:{'|'.join(f'(?<={name}:  )' for name in _DETAILS)})"
CSV = r"\d{4}-\d\d-\d\d [\d:.]+ [\w+:-]+,[^\n]*,[0-9a-f]{8,}\.[0-9a-f]+,\d+,"
CSV_COLUMNS = """log_time user_name database_name process_id connection_from session_id session_line_num command_tag
    session_start_time virtual_transaction_id transaction_id error_severity sql_state_code message detail hint
    internal_query internal_query_pos context query query_pos location application_name backend_type leader_pid
    query_id"""


def is_stderr(head: Head) -> bool:
    """Other programs pad their levels with two spaces too, but none of them has a level called LOG."""
    own = r".*\b(?:LOG|STATEMENT|DETAIL):  |.*\[\d+\].*\b(?:ERROR|FATAL):  [a-z]"
    english = _english(head)
    signs = head.share(own) + english.share(r".*\b(?:LOG:  (?:duration|statement): |STATEMENT:  )")
    return english.share(LOOKS) > head.share(f".{{0,40}}?{ISO}") / 2 and signs > 0


def _english(head: Head) -> Head:
    return head.of(map(in_english, head.lines))


class _Respelled(Multiline):
    def fold(self, text: str) -> str:
        return super().fold(in_english(text))


def layout(head: Head) -> Layout:
    """The server indents the later lines of a query, but what passes its log on may not."""
    unindented = head.share(r"(?i)(?:select|from|where|and|set|values|(?:left |inner )?join|(?:order|group) by)\b|\)")
    continues = rf"{_CONTINUES}|(?!.*[A-Z1-5]:  )" if unindented else _CONTINUES
    english = _english(head)
    if english.share(LOOKS) > head.share(LOOKS) or english.share(_TIMED) > head.share(_TIMED):
        return _Respelled("postgres", lambda query, line, _: stderr(query, line, english), continues)
    return Multiline("postgres", stderr, continues)


def stderr(query: Query, line: str, head: Head) -> Fields:
    start = query.let(f"CASE WHEN contains({line}, ':  ') THEN split_part({line}, ':  ', 1) END")
    level = query.captured(f"right({start}, 10)", f"(?:{_LEVELS}|{_ANY_DETAIL})$")
    is_detail = query.let(f"{level} IN {_DETAILS}")
    said = query.let(f"substr({line}, length({start}) + 4)")
    # The later lines of an event repeat the prefix. With verbose errors, the text begins with the SQLSTATE.
    tidied = replaced(replaced(said, rf"(?m)^\S.*?\b({_ANY_DETAIL}):  ", r"\1:  "), r"\nLOCATION:.*", "")
    said = query.let(f"CASE WHEN contains({said}, chr(10)) THEN {tidied} ELSE {said} END")
    if head.share(r".*?:  [0-9A-Z]{5}: "):
        said = f"regexp_replace({said}, '^[0-9A-Z]{{5}}: ', '')"
    pair = query.captured(start, r"[\w.$\[\]-]*@[\w.$\[\]-]*")

    def setting(keys: str, side: int = 0) -> str:
        key = next((key for key in keys.split() if head.share(rf".{{0,200}}\b{key}=.*[A-Z]:  ")), None)
        if key:
            return f"substr({query.captured(start, f'{key}=[^, ]*')}, {len(key) + 2})"
        return f"split_part({pair}, '@', {side})" if side else NO_TEXT

    columns = {
        "user": setting("user usr", 1),
        "database": setting("db database dbname", 2),
        "application": setting("app application"),
        "client": setting("client host remote"),
    }
    stamp = query.captured(start, rf"{ISO}(?: [+-]\d\d\b)?")
    seconds = query.captured(f"CASE WHEN {stamp} IS NULL THEN {start} END", r"\b1\d{9}\.\d{3}\b")
    time = first_of(times.iso(stamp, head.source.timezone), times.epoch(seconds))
    message = f"CASE WHEN {is_detail} THEN {level} || ':  ' ELSE '' END || {said}"
    fields = _event(query, message, f"CASE WHEN NOT {is_detail} THEN {level} END", columns)
    # A detail on its own belongs to an event in the file before this one.
    return replace(fields, time=f"CASE WHEN NOT {is_detail} THEN {time} END", noise=f"coalesce({is_detail}, false)")


def from_record(query: Query, head: Head, get: Callable[[str], str]) -> Fields:
    """csvlog and jsonlog name the same things differently."""

    def either(*names: str) -> str:
        return query.unless(first_of(*map(get, names)))

    details = {"DETAIL": ["detail"], "HINT": ["hint"], "CONTEXT": ["context"], "STATEMENT": ["statement", "query"]}
    sections = (f"{literal(heading + ':  ')} || {either(*names)}" for heading, names in details.items())
    message = f"CASE WHEN {get('message')} NOTNULL THEN concat_ws(chr(10), {get('message')}, {', '.join(sections)}) END"
    columns = {
        "user": either("user", "user_name"),
        "database": either("dbname", "database_name"),
        "application": either("application_name"),
        "client": either("remote_host", "connection_from"),
        "sqlstate": either("state_code", "sql_state_code"),
    }
    fields = _event(query, message, get("error_severity"), columns)
    # Fields that hold SQL would bypass the masking of literals.
    holds_sql = re.compile("message|detail|hint|context|statement|query|internal_query")
    return replace(
        fields,
        time=times.iso(query.let(either("timestamp", "log_time")), head.source.timezone),
        lookup=lambda name: fields.lookup(name) if name in columns or holds_sql.fullmatch(name) else get(name),
    )


def _event(query: Query, message: str, level: str, columns: dict[str, str]) -> Fields:
    message = query.let(message)
    columns = {name: query.unless(sql, "[unknown]") for name, sql in columns.items()}
    return Fields(
        lookup=named(columns),
        names=list(columns),
        message=message,
        level=level,
        dialect=f"CASE WHEN {message} NOTNULL THEN 'postgres' END",
        labels={name: columns[name] for name in ("database", "user")},
        measures={"duration_ms": f"CASE WHEN prefix({message}, 'duration: ') THEN split_part({message}, ' ', 2) END"},
        sparse=True,
    )
