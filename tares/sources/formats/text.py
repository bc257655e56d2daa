"""Lines that begin with a time, each with the stack trace that follows it; and GitHub's job logs, which are such."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from tares.sources import times
from tares.sources.formats.layout import Fields, Head, Layout, Multiline, named
from tares.sources.formats.logfmt import value_of
from tares.sources.sql import NO_TEXT, NO_TIME, Query, first_of, literal, matches

MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?"
ISO = rf"\d{{4}}[-/]\d\d[-/]\d\d[T ]{CLOCK}(?:Z| ?[+-]\d\d:?\d\d|[+-]\d\d\b| (?:{'|'.join(times.ZONES)})\b)?"
YEARLESS = rf"{MONTH} +\d\d? {CLOCK}"
LEVEL_WORDS = (
    "TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|FATAL|CRITICAL|CRIT|ALERT|EMERG|EMERGENCY|PANIC|"
    "FINE|FINER|FINEST|CONFIG|DBG|INF|WRN|ERR|FTL|VRB|EROR|ERRO"
)
# In lower case a level is only a word, unless it is set apart.
_LEVEL = rf"\b(?:{LEVEL_WORDS})\b|(?i:^[\] |-]*(?:{LEVEL_WORDS}|fail)[:\t]|[\[<|:\t] *(?:{LEVEL_WORDS}) *[\]>|\t])"
_LEADING = rf"^[\]):,|\s-]*(?:\[? *(?i:{LEVEL_WORDS})(?: *\]|:|\s)[|\s:-]*)?"
_CRASH = (
    r"(?m)^(?:Traceback \(most recent call last\)|panic: |"
    r"Exception in thread |Unhandled exception| ?\]? ?PHP (?:Fatal|Parse) error)"
)
# A few of PostgreSQL's lines among other programs' still have their literals masked, in any language.
_POSTGRES = r"(?:\b(?:LOG|STATEMENT|DETAIL|CONTEXT)|\[[\d-]+\].*(?:[A-Z]{3}|[^\x00-\x7f]) ?):  \S"
# Application servers put a request among other words, and at the level of information whatever its status.
_ANSWERED = r'^.*"[A-Z]+ /\S* HTTP/[\d.]+" ([1-5]\d\d)\b'
_STATUS = ("status", "status_code")
GLOG = rf"[IWEF]\d{{4}} {CLOCK}"
_JAVA = rf"{MONTH} \d\d?,? \d{{4}} {CLOCK}(?: [AP]M)?"
GITHUB_JOB = r"(?:[^\t\n]*\t[^\t\n]*\t)??\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z"


def yearless(query: Query, stamp: str, head: Head) -> str:
    return times.yearless(stamp, head.now, "%b %d %H:%M:%S", "%b %d %H:%M:%S.%f")


def _day_first(query: Query, stamp: str, head: Head) -> str:
    """Tomcat's and Redis's spellings are tried before the long list."""
    common = times.formatted(stamp, "%d-%b-%Y %H:%M:%S.%f", "%d %b %Y %H:%M:%S.%f")
    return first_of(common, times.any_time(query, stamp, head.source.timezone))


@dataclass(frozen=True)
class _Stamp:
    regex: str
    read: Callable[[Query, str, Head], str] = lambda query, stamp, head: times.any_time(
        query, stamp, head.source.timezone
    )


_STAMPS = [
    _Stamp(ISO, lambda query, stamp, head: times.iso(stamp, head.source.timezone)),
    _Stamp(rf"\d\d?[-/ ]{MONTH}[-/ ]\d{{4}}[ :]{CLOCK}(?: [+-]\d{{4}}| UTC\b)?", _day_first),
    _Stamp(rf"[A-Z][a-z][a-z] {MONTH} +\d\d? {CLOCK} \d{{4}}"),
    _Stamp(_JAVA),
    _Stamp(rf"\d\d\.\d\d\.\d{{4}} {CLOCK}"),
    _Stamp(r"1(?:\d{9}\.\d+|\d{12}|\.\d+e\+09)\b"),
    _Stamp(YEARLESS, yearless),
    _Stamp(GLOG, lambda query, stamp, head: times.yearless(f"{stamp}[2:]", head.now, "%m%d %H:%M:%S.%f")),
]
# What may stand before the time: nothing, a level or a process, or as a last resort anything short.
_LEADS = [rf"(?:\[? *(?i:{LEVEL_WORDS}) *[\]:|]? *|[DIWEF], |\d+:[A-Z] )??[\[(]?", r"[^\s{].{0,80}?"]
_DIRECTIVES = {"b": "[A-Za-z]+", "B": "[A-Za-z]+", "a": "[A-Za-z]+", "A": "[A-Za-z]+", "p": "[AP]M", "Z": "[A-Z]+"}


def _stamps(head: Head) -> tuple[str, list[_Stamp]]:
    """The spellings of time that begin lines of this file, and what stands before them."""
    known = _STAMPS
    if spelling := head.source.time_format:
        directives = _DIRECTIVES | {"z": "(?:Z|[+-][0-9:]+)"}
        regex = re.sub(r"%(?:\\-)?(.)", lambda found: directives.get(found[1], r" ?\d+"), re.escape(spelling))
        known = [_Stamp(regex, lambda query, stamp, head: head.time(query, stamp))]
    for lead, least in zip(_LEADS, (0, 0.3), strict=True):
        if found := [stamp for stamp in known if head.share(lead + stamp.regex) > least]:
            return lead, found
    return _LEADS[0], known[:1]


def start_of(head: Head) -> str:
    lead, stamps = _stamps(head)
    return f"{lead}(?:{'|'.join(stamp.regex for stamp in stamps)})"


def layout(head: Head) -> Layout:
    start = start_of(head)
    # Without one line that has a time, each is unreadable on its own.
    return Multiline("text", parse, f"(?!{start})") if head.share(start) else Layout("text", parse)


def untimed(query: Query, line: str, head: Head, level: str = NO_TEXT) -> Fields:
    """Free text: a level near its start, and any key=value pairs, and the status of a request."""
    opening = f"CASE WHEN {level} IS NULL THEN split_part(left({line}, 120), chr(10), 1) END"
    written = query.let(first_of(level, query.captured(query.captured(opening, _LEVEL), "[A-Za-z]+")))
    # A crash has no time of its own, so it hangs on whatever was logged last.
    crashed = f"(contains({line}, chr(10)) OR {written} IS NULL) AND {matches(line, _CRASH)}"
    status = query.captured(f"CASE WHEN contains({line}, ' HTTP/') THEN {line} END", _ANSWERED, 1)
    return Fields(
        lookup=lambda name: first_of(value_of(query, line, name), status if name in _STATUS else NO_TEXT),
        message=line,
        status=status,
        dialect=f"CASE WHEN contains({line}, ':  ') AND {matches(line, _POSTGRES)} THEN 'postgres' END",
        level=f"CASE WHEN {crashed} AND coalesce(lower({written}), 'info') = 'info' THEN 'error' ELSE {written} END",
    )


def parse(query: Query, line: str, head: Head) -> Fields:
    lead, stamps = _stamps(head)
    start = query.captured(line, f"^{start_of(head)}")
    written = [query.captured(start, f"{stamp.regex}$") for stamp in stamps]
    read = [stamp.read(query, text, head) for stamp, text in zip(stamps, written, strict=True)]
    before = query.let(f"replace({start}, {first_of(*written)}, '')")
    rest = query.let(f"substr({line}, length({start}) + 1)")
    leading = query.let(f"regexp_extract({rest}, {literal(_LEADING)})")
    level = query.captured(f"{before} || {leading}", rf"(?i)\b(?:{LEVEL_WORDS})\b")
    if any(stamp.regex == _JAVA for stamp in stamps):  # java.util.logging puts it on the second line.
        level = query.let(first_of(level, query.captured(rest, rf"^.*\n({LEVEL_WORDS}): ", 1)))
    fields = untimed(query, rest, head, level)
    glog = next((f"{text}[1]" for stamp, text in zip(stamps, written, strict=True) if stamp.regex == GLOG), NO_TEXT)
    return replace(
        fields,
        time=first_of(NO_TIME, *read),
        level=first_of(glog, fields.level),
        # Words before the time may be the start of a sentence that mentions one.
        message=f"substr({rest}, strlen({leading}) + 1)" if lead == _LEADS[0] else line,
    )


def github_job(query: Query, line: str, head: Head) -> Fields:
    start = query.captured(line, f"^{GITHUB_JOB} ?")
    said = query.let(f"substr({line}, length({start}) + 1)")
    marked = f"CASE WHEN prefix({said}, '##[') THEN {query.captured(said, '^...(error|warning|notice|debug)]', 1)} END"
    columns = {"job": f"string_split({start}, chr(9))[-3]", "step": f"string_split({start}, chr(9))[-2]"}
    return Fields(
        lookup=named(columns),
        names=list(columns),
        time=f"TRY_CAST(split_part({start}, chr(9), -1) AS TIMESTAMPTZ)",
        message=f"CASE WHEN prefix({said}, '##[') THEN regexp_replace({said}, '^...[a-z]+]', '') ELSE {said} END",
        level=marked,
        sparse=True,
    )
