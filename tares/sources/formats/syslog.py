"""Syslog: RFC 5424, RFC 3164, and the files that rsyslog and journalctl write."""

import re
from dataclasses import replace

from tares.sources import times
from tares.sources.formats import inner, text
from tares.sources.formats.layout import Fields, Head, Multiline, merged
from tares.sources.sql import NO_TEXT, Query, first_of, replaced

_PRIORITY = r"(?:\d+ )?<\d{1,3}>"
_RFC_3339 = r"\d{4}-\d\d-\d\dT\S+"
_DATA = r'(?:-|(?:\[(?:[^\]"]|"(?:[^"\\]|\\.)*")*\])+)'
_MODERN = rf"{_PRIORITY}1 \S+ \S+ \S+ \S+ \S+ "
_TAG = r"[^\s:\[]+(?: ?\[[^\]\s]*\])?:"
_STAMP = rf"(?:{text.MONTH} +\d\d? (?:\d{{4}} )?{text.CLOCK}|{_RFC_3339})"
# BusyBox and OpenWrt write the priority in words, as in daemon.err.
_SEVERITY = "emerg|alert|crit|err|warn|warning|notice|info|debug"
_FACILITY = rf" [a-z0-9]+\.(?:{_SEVERITY})"
_CLASSIC = rf"(?:{_PRIORITY} ?)?{_STAMP} +(?:{_TAG}|\S+(?:(?:{_FACILITY})? +{_TAG})?)"
_HEADER = rf"(?:{_MODERN}{_DATA}|{_CLASSIC})(?: |$)"
# PostgreSQL numbers the pieces of each message.
_SEQUENCE = r"\[\d+-\d+\] "
_HOST_AND_TAG = rf"\w[\w.:-]*(?:{_FACILITY})? +(?:{_TAG}|[^\d\s].*\[\d+\]:)"
_HEROKU = r"(?:app|heroku)\[[\w.-]+\]: "
LOOKS = rf"{_MODERN}|{_PRIORITY} ?{_STAMP}|{_STAMP} (?!(?i:{text.LEVEL_WORDS})\b)(?:{_HOST_AND_TAG}|{_HEROKU})"


class Syslog(Multiline):
    _FRAME = re.compile(rb"(\d{1,7}) (?=<\d{1,3}>)")

    def fold(self, text: str) -> str:
        """Sent over TCP, each message begins with its length in bytes, and no line break need follow it."""
        data, frames, at = text.encode(), [], 0
        while frame := self._FRAME.match(data, at):
            at = frame.end() + int(frame[1])
            frames.append(data[frame.end() : at].rstrip(b"\n") + b"\n")
        # Lengths that do not add up, as after an edit, are not to be trusted.
        if len(frames) > 1 and at >= len(data.rstrip()):
            text = b"".join(frames).decode(errors="replace")
        return super().fold(text)


def parse(query: Query, line: str, head: Head) -> Fields:
    opening = f"{_HEADER}(?:{_SEQUENCE})?"
    header = query.captured(line, f"^{opening}")
    priority = query.captured(header, f"^{_PRIORITY}(?:1 | )?")
    modern = query.let(f"coalesce(suffix({priority}, '>1 '), false)")
    rest = query.let(f"substr({header}, coalesce(strlen({priority}), 0) + 1)")
    in_words = NO_TEXT
    if head.share(rf"{_STAMP} \S+{_FACILITY} "):
        in_words = query.captured(rest, rf"\.({_SEVERITY}) ", 1)
        rest = query.let(replaced(rest, f"{_FACILITY} ", " "))
    stamp = query.captured(rest, f"^{_STAMP}")
    words = query.let(f"string_split(ltrim(substr({rest}, strlen({stamp}) + 1)), ' ')")
    hostless = f"suffix({words}[1], ':')"
    tag = query.let(f"CASE WHEN {hostless} THEN {words}[1] ELSE {words}[2] END")
    columns = {
        "host": f"CASE WHEN NOT {hostless} THEN nullif({words}[1], '-') END",
        "service": query.let(query.unless(query.captured(tag, r"^[^\[:]*"), "-")),
        "pid": f"CASE WHEN {modern} THEN nullif({words}[3], '-') ELSE {query.captured(tag, '[[]([0-9]+)', 1)} END",
    }
    columns |= {"app": columns["service"], "program": columns["service"], "hostname": columns["host"]}
    severity = query.let(f"TRY_CAST(split_part(split_part({priority}, '<', 2), '>', 1) AS INTEGER) % 8")
    envelope = Fields(
        lookup=lambda name: (
            columns[name] if name in columns else query.captured(header, f' {re.escape(name)}="([^"]*)"', 1)
        ),
        names=list(columns),
        level=first_of(f"({severity})::VARCHAR", in_words),
        dialect=f"CASE WHEN prefix({columns['service']}, 'postgres') THEN 'postgres' END",
        labels={name: columns[name] for name in ("host", "service")},
    )
    said = query.let(f"substr({line}, length({header}) + 1)")
    content = inner.parse(query, said, head.after(opening))
    # Programs often send every line at one priority, and say how bad it is in the text.
    level = f"CASE WHEN {severity} <= 3 THEN {envelope.level} ELSE {first_of(content.level, envelope.level)} END"
    dated = times.any_time(query, stamp, head.source.timezone)
    time = (
        dated
        if head.share(f"(?:{_PRIORITY}(?:1 )?)?{_RFC_3339}") > 0.5
        else first_of(text.yearless(query, stamp, head), dated)
    )
    return replace(merged(envelope, content), time=time, level=level)
