"""What is wrapped around a container's lines: Docker's JSON, Kubernetes' CRI, and the prefixes of `logs` commands."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import msgspec

from tares.sources.formats import inner, json_lines
from tares.sources.formats.layout import Fields, Head, Layout, Multiline, Parse, merged, named
from tares.sources.formats.usual import USUAL
from tares.sources.sql import Query, first_of, matches, replaced

_STAMP = r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d) "
CRI = rf"{_STAMP}std(?:out|err) (?:[FP] |[FP]$)?"
PREFIX = r"[A-Za-z][\w.-]* +\| ?|\[pod/[\w.-]+/[\w.-]+\] "
# By a field that gives each away: journald, CloudWatch Logs and Google Cloud Logging.
_COLLECTORS = {"__REALTIME_TIMESTAMP": "MESSAGE", "logStreamName": "message", "textPayload": "textPayload"}
_SHORT = 4096
"""No piece of a line that Docker split is so short, even without its colour codes."""
_SHORT_LINES = rf"(?s)(?:(?>.{{0,{_SHORT}}}\n))*"


def wrapped_field(head: Head) -> str | None:
    """The field in which a JSON record carries a whole line of another log."""
    seen = head.examples
    if isinstance(seen.get("log"), str) and not any(name in seen for name in USUAL["message"][:5]):
        return "log"
    return next((field for sign, field in _COLLECTORS.items() if sign in seen and not head.source.message), None)


def is_stamped(head: Head) -> bool:
    """As `kubectl logs --timestamps` and `docker logs -t` write: a time, then a line with a format of its own."""
    content = head.after(_STAMP)
    return head.share(_STAMP) > 0.9 and sum(content.share(regex) for regex, _ in inner.looks(content).values()) > 0.5


def json_or_wrapped(query: Query, line: str, head: Head) -> Fields:
    return docker(query, line, head) if wrapped_field(head) else json_lines.parse(query, line, head)


def docker(query: Query, line: str, head: Head) -> Fields:
    """The envelope's time counts: the line inside may have none."""
    field = wrapped_field(head) or "log"
    own_time = "time" in head.examples
    source = msgspec.structs.replace(head.source, time="time", time_format=None) if own_time else head.source
    envelope = json_lines.parse(query, line, replace(head, source=source))
    said = query.let(replaced(envelope.lookup(field), r"\r?\n$", ""))
    lines = (str(record.get(field, "")).rstrip() for record in head.objects)
    content = inner.parse(query, said, head.of(line.partition("\n")[0] for line in lines))
    outside = envelope
    if field == "log":  # Docker's own envelope has no level or status, so none is searched for.
        level = first_of(*map(envelope.lookup, ("level", "severity", "detected_level")))
        outside = Fields(lookup=envelope.lookup, names=envelope.names, level=level, labels=envelope.labels)
    return replace(merged(content, outside), time=envelope.time, sparse=content.sparse)


class Docker(Layout):
    """The daemon splits a line at 16 KB, and only the last piece ends in a line break."""

    def _piece(self, line: str | bytes, unfinished: Collection[str]) -> dict[str, Any] | None:
        if unfinished or len(line) > _SHORT:
            with suppress(ValueError, RecursionError):
                match msgspec.json.decode(line):
                    case {"log": str(), "stream": str()} as record:
                        return dict(record)
        return None

    def _goes_on(self, piece: dict[str, Any], line: str | bytes) -> bool:
        return len(line) > _SHORT and not piece["log"].endswith("\n")

    def cut(self, data: bytes) -> int:
        end = data.rfind(b"\n") + 1
        short = re.match(_SHORT_LINES.encode(), data)
        if short and short.end() == end:
            return end
        at = whole = 0
        unfinished: set[str] = set()
        for line in data.split(b"\n")[:-1]:
            at += len(line) + 1
            if piece := self._piece(line, unfinished):
                (unfinished.add if self._goes_on(piece, line) else unfinished.discard)(piece["stream"])
            whole = whole if unfinished else at
        return whole

    def fold(self, text: str) -> str:
        short = re.match(_SHORT_LINES, text)
        if short and len(text) - short.end() <= _SHORT:
            return text
        lines = text.split("\n")
        split: dict[int, list[dict[str, Any]]] = {}
        unfinished: dict[str, int] = {}
        for number, line in enumerate(lines):
            if piece := self._piece(line, unfinished):
                first = unfinished.pop(piece["stream"], number)
                if first != number and not _written_together(split[first][-1], piece):
                    first = number
                if self._goes_on(piece, line):
                    unfinished[piece["stream"]] = first
                elif first == number:
                    continue
                split.setdefault(first, []).append(piece)
                lines[number] = ""
        for number, pieces in split.items():
            lines[number] = msgspec.json.encode(pieces[0] | {"log": "".join(each["log"] for each in pieces)}).decode()
        return "\n".join(lines)


def _written_together(piece: dict[str, Any], following: dict[str, Any]) -> bool:
    """Pieces share their time, or nearly so in old versions. In a filtered log, the next may be another line's."""
    try:
        apart = datetime.fromisoformat(following["time"]) - datetime.fromisoformat(piece["time"])
    except (KeyError, TypeError, ValueError):
        return False
    return timedelta(0) <= apart <= timedelta(milliseconds=1)


def json_layout(name: str, head: Head, parse: Parse) -> Layout:
    """Shippers write records like Docker's, but take the line break off every one."""
    said = [str(record["log"]) for record in head.objects if "log" in record and "stream" in record]
    ended = [text.endswith("\n") for text in said if len(text) <= _SHORT]
    return Docker(name, parse) if said and sum(ended) >= len(ended) / 2 else Layout(name, parse)


class Cri(Layout):
    _PIECE = re.compile(r"\S+ (?P<stream>stdout|stderr) (?P<mark>[FP]) ?(?P<text>.*)")
    _LAST_WHOLE = re.compile(rb"(?s:.*)\n\S+ (?!std... P ).*\n")

    def cut(self, data: bytes) -> int:
        found = self._LAST_WHOLE.match(data)
        return found.end() if found else 0

    def fold(self, text: str) -> str:
        """A long line comes in pieces marked P, the last marked F. The other stream's may come between them."""
        if "out P " not in text and "err P " not in text:
            return text
        records: list[list[str]] = []
        unfinished: dict[str, list[str]] = {}
        for line in text.split("\n"):
            piece = self._PIECE.fullmatch(line)
            if piece and (record := unfinished.pop(piece["stream"], [])):
                record.append(piece["text"])
            else:
                records.append(record := [line])
            if piece and piece["mark"] == "P":
                unfinished[piece["stream"]] = record
        return "\n".join(map("".join, records))


def cri(query: Query, line: str, head: Head) -> Fields:
    opening = f"{CRI}|{_STAMP}"
    start = query.captured(line, f"^(?:{opening})")
    content = inner.parse(query, query.let(f"substr({line}, strlen({start}) + 1)"), head.after(opening))
    stream = Fields(lookup=named({"stream": f"nullif(split_part({start}, ' ', 2), '')"}), names=["stream"])
    time = f"TRY_CAST(split_part({start}, ' ', 1) AS TIMESTAMPTZ)"
    return replace(merged(content, stream), time=time, sparse=content.sparse)


def prefixed_layout(head: Head) -> Layout:
    content = head.after(PREFIX)
    formats = inner.looks(content)
    if "regex" in formats or content.share(_STAMP) > 0.9 or not formats.keys() & {"text", "postgres"}:
        return Layout("prefixed lines", _prefixed)
    return Multiline("prefixed lines", _prefixed, inner.continues(content, PREFIX))


def _prefixed(query: Query, line: str, head: Head) -> Fields:
    """`docker compose logs` and `kubectl logs --prefix` put the container's name first."""
    start = query.captured(line, f"^(?:{PREFIX})")
    said = query.let(f"CASE WHEN {start} NOTNULL THEN {replaced(line, f'(?m)^(?:{PREFIX})', '')} END")
    content_head = head.after(PREFIX)
    stamped = content_head.share(_STAMP) > 0.9 and (
        is_stamped(content_head) or content_head.share(r"\S+\.\d{9}Z ") > 0.9
    )
    content = (cri if stamped else inner.parse)(query, said, content_head)
    container = query.let(query.captured(f"split_part({start}, '/', -1)", r"^[\w.-]+"))
    columns = {
        "container": container,
        "pod": f"nullif(split_part({start}, '/', 2), '')",
        "service": f"regexp_replace({container}, '[-_][0-9]+$', '')",
    }
    outside = Fields(lookup=named(columns), names=list(columns), labels={"service": columns["service"]})
    noise = matches(line, f"^(?:{PREFIX})$")
    return replace(merged(content, outside), noise=noise)
