"""The log formats, and how a file's is recognised from its first lines."""

import re
from collections.abc import Callable
from itertools import islice

from tares.core.errors import SourceError
from tares.sources.blocks import Stream
from tares.sources.formats import (
    containers,
    delimited,
    documents,
    inner,
    json_lines,
    logfmt,
    mysql,
    otlp,
    postgres,
    syslog,
    text,
    user_regex,
    web,
)
from tares.sources.formats.layout import SAMPLE_LINES, Head, Layout, Multiline
from tares.sources.formats.usual import USUAL

SPARSE = ("postgres", "postgres_csv", "postgres_json", "mysql_slow", "nginx_error", "github_job")
"""Named formats that are sparse even before there is a line to tell by."""
_PREFIXED = "prefixed lines"
_MIXED = "mixed lines"


def _json(head: Head) -> Layout:
    """Elasticsearch breaks the line of an event that has a stack trace."""
    if head.share(r'"stacktrace": \['):
        joined = head.of([head.text.replace('\n"', '"')])
        return Multiline("json", lambda query, line, _: json_lines.parse(query, line, joined), '"')
    return containers.json_layout("json", head, containers.json_or_wrapped)


_LAYOUTS: dict[str, Callable[[Head], Layout | None]] = {
    "json": _json,
    "postgres_json": lambda head: Layout("postgres_json", json_lines.parse),
    "otlp": lambda head: Layout("otlp", otlp.parse),
    "docker": lambda head: containers.json_layout("docker", head, containers.docker),
    "cri": lambda head: containers.Cri("cri", containers.cri),
    "logfmt": lambda head: Multiline("logfmt", logfmt.parse),
    "csv": delimited.with_headings,
    "tsv": lambda head: delimited.with_headings(head, "\t"),
    "access": lambda head: Layout("access", web.access),
    "nginx_error": lambda head: Multiline("nginx_error", web.nginx_error, r"(?!\d{4}/\d\d/\d\d )"),
    "syslog": lambda head: syslog.Syslog("syslog", syslog.parse),
    "text": text.layout,
    "github_job": lambda head: Multiline("github_job", text.github_job, f"(?!{text.GITHUB_JOB})"),
    "postgres": postgres.layout,
    "postgres_csv": delimited.postgres_csv,
    "mysql_slow": lambda head: mysql.SlowLog(),
    "regex": lambda head: Multiline("regex", user_regex.parse),
    _PREFIXED: containers.prefixed_layout,
    _MIXED: lambda head: Multiline(_MIXED, inner.parse, inner.continues(head)),
}


def layout_for(head: Head, stream: Stream, written_as: str | None = None) -> tuple[Layout, Head]:
    """The head comes back with one record on each line. `written_as` is a connector's word on its own files."""
    name = written_as or head.source.format
    if name == "parquet" or (name == "auto" and head.text.startswith("PAR1")):
        from tares.sources.formats.parquet import Parquet  # pyarrow.parquet is slow to import.

        return Parquet(stream.file.path), head
    if name in ("auto", "json", "otlp") and not head.source.regex and documents.LOOKS.match(head.text):
        if name == "otlp" or re.match(rf"\s*\[?{otlp.LOOKS}", head.text):
            return documents.Document("otlp", otlp.parse), head
        records = islice(documents.records(head.text), SAMPLE_LINES)
        return documents.Document("json", containers.json_or_wrapped), head.of(records)
    name = _recognise(head) if name in ("auto", "regex") else name
    if layout := _LAYOUTS[name](head):
        in_pieces = isinstance(layout, containers.Docker | containers.Cri)
        return layout, head.of([layout.fold(head.text)]) if in_pieces else head
    raise SourceError(f"{stream.file.name} has no row of headings with a time among them; add one, or change `format`")


def _is_mixed(head: Head) -> bool:
    """As a container prints: nginx's two logs together, or a library's text among a program's records."""
    if head.share(web.ACCESS) and head.share(web.NGINX_ERROR):
        return True
    records = USUAL["time"] & head.examples.keys() or head.share(logfmt.TIMED) > 0.25
    return bool(records) and head.share(rf"\[?{text.ISO}|{text.GLOG}") > 0.05


def _recognise(head: Head) -> str:
    """From the most telling sign to the least."""
    json_share = head.share(json_lines.LOOKS)
    if json_share > 0.5 and (field := containers.wrapped_field(head)):
        return "docker" if field == "log" else "json"
    if head.share(containers.CRI) > 0.5:
        return "cri"
    if head.source.regex:
        return "regex"
    if head.share(otlp.LOOKS):
        return "otlp"
    if _is_mixed(head):
        return _MIXED
    if json_share > 0.5:
        return "json"
    if mysql.is_slow_log(head):
        return "mysql_slow"
    if head.share(postgres.CSV):
        return "postgres_csv"
    named_first = head.share(rf"(?!(?i:{text.LEVEL_WORDS})\b)(?:{containers.PREFIX})")
    if named_first > 0.8 and not delimited.with_headings(head, "|"):
        return _PREFIXED
    if head.share(text.GITHUB_JOB) > 0.5 and re.search(r"Z (?:##\[|Requested labels|Current runner)", head.text):
        return "github_job"
    if head.share(syslog.LOOKS) > 0.4:
        return "syslog"
    if containers.is_stamped(head):
        return "cri"
    if postgres.is_stderr(head):
        return "postgres"
    # A few odd lines must not decide, so the rest go by which fits most.
    shares = {
        "json": json_share,
        "nginx_error": head.share(web.NGINX_ERROR),
        "access": head.share(web.ACCESS),
        "logfmt": head.share(logfmt.LOOKS),
    }
    best, timed = max(shares, key=shares.__getitem__), head.share(text.start_of(head))
    if shares[best] <= 0.5 and delimited.with_headings(head):
        return "csv"
    return best if shares[best] > timed / 2 else "text"
