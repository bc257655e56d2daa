"""The names that loggers give to the usual fields, for every format whose records have named fields."""

from collections.abc import Callable, Collection, Sequence

from tares.sources.formats.layout import Fields, Head
from tares.sources.sql import NO_TEXT, Query, first_of

# In order of preference.
USUAL = {
    role: names.split()
    for role, names in {
        "time": """@timestamp timestamp time ts @t __REALTIME_TIMESTAMP Timestamp Time TimeStamp datetime asctime t.$date
            time_iso8601 time_local timeMillis instant.epochSecond record.time.timestamp event_time eventTime log_time
            StartUTC start_time created_at _time @time date t T""",
        "message": """message msg @m MESSAGE Message RenderedMessage @mt MessageTemplate record.message textPayload
            jsonPayload.message jsonPayload.msg fields.message @message short_message body Body event log text M""",
        "level": """level severity log.level levelname @l lvl level_name Level LogLevel loglevel log_level severity_text
            severityText SeverityText Severity record.level.name @level error_severity PRIORITY L s""",
        "status": """status_code statusCode status http.response.status_code http.status_code http_status res.statusCode
            response.status response.status_code response.statusCode http.status httpRequest.status response_code
            StatusCode Properties.StatusCode DownstreamStatus Status""",
        "outcome": "conclusion status outcome event.outcome",
        "service": """service service.name service_name serviceName app application app_name Application
            kubernetes.container_name resource.labels.service_name _SYSTEMD_UNIT SYSLOG_IDENTIFIER""",
        "cause": "error.message err.message exception.message @x.Message error err @x exception Exception exc_info",
        "trace": "error.stack_trace err.stack error.stack stack_trace stacktrace stack @x.StackTrace",
        "method": "method request_method request.method req.method http.request.method httpRequest.requestMethod",
        "url": "path uri request_uri url request.uri req.url url.path httpRequest.requestUrl RequestPath",
    }.items()
}
# Only names that settle the unit. A bare `duration` is seconds to Caddy and nanoseconds to Go.
MILLISECONDS = {
    **dict.fromkeys(["duration_ms", "durationMs", "latency_ms", "elapsed_ms", "response_time_ms", "responseTime"], 1.0),
    **dict.fromkeys(["ElapsedMilliseconds", "Elapsed", "took_ms"], 1.0),
    **dict.fromkeys(["request_time", "duration_s", "duration_seconds"], 1e3),
    **dict.fromkeys(["duration_us"], 1e-3),
    **dict.fromkeys(["event.duration", "duration_ns"], 1e-6),
}


def _plain(name: str) -> str:
    return name.strip().lower().replace(" ", "_").replace("-", "_")


def by_usual_names(
    query: Query,
    line: str,
    head: Head,
    get: Callable[[str], str],
    seen: Collection[str],
    search: Callable[[str, Sequence[str]], str] = lambda role, names: NO_TEXT,
) -> Fields:
    """`seen` names are in the head of the file. `search` is the slow way to the others, for rows that need it."""
    respelled = {_plain(name): name for name in seen if len(name) > 1}

    def present(names: Sequence[str]) -> list[str]:
        return [name for name in names if name in seen] or [respelled[name] for name in names if name in respelled]

    def find(role: str) -> str:
        others = search(role, [name for name in USUAL[role] if name not in seen and len(name) > 1])
        return query.let(first_of(*(f"nullif({get(name)}, '')" for name in present(USUAL[role])), others))

    def lookup(name: str) -> str:
        role = "status" if name == "status_code" else name
        if name in seen:
            return get(name)
        if role in ("service", "status", "method"):
            return first_of(*map(get, present(USUAL[role])), get(name))
        return get(respelled.get(_plain(name), name))

    source = head.source
    time = lookup(source.time) if source.time else find("time")
    if not source.time and present(USUAL["time"]) and present(["date"]) and present(["time"]):
        day, clock = get(present(["date"])[0]), get(present(["time"])[0])
        time = f"CASE WHEN {clock} LIKE '__:__%' THEN {day} || ' ' || {clock} ELSE {time} END"
    status = find("status")
    request = f"{find('method')} || ' ' || {find('url')} || coalesce(' ' || {status}, '')"
    said = find("message") if not source.message else NO_TEXT
    if present(USUAL["url"]) and present(USUAL["status"]):
        said = (
            f"CASE WHEN {said} IS NULL OR {said} = 'handled request' THEN coalesce({request}, {said}) ELSE {said} END"
        )
    durations = {name: scale for name, scale in MILLISECONDS.items() if name in seen}
    if {"duration", "request.remote_ip"} <= set(seen) or {"duration", "request.remote_addr"} <= set(seen):
        durations["duration"] = 1e3
    duration = first_of(*(f"TRY_CAST({get(name)} AS DOUBLE) * {scale}" for name, scale in durations.items()))
    labels = {"service": lookup("service"), "status_code": status}
    return Fields(
        lookup=lookup,
        names=list(seen),
        time=head.time(query, time),
        message=first_of(_explained(query.let(said), find("cause"), find("trace")), line),
        level=find("level"),
        status=status,
        outcome=find("outcome"),
        labels={} if source.labels else {name: sql for name, sql in labels.items() if _found(name, present)},
        measures={"duration_ms": duration} if durations else {},
    )


def _found(label: str, present: Callable[[Sequence[str]], list[str]]) -> bool:
    return bool(present(USUAL[label.removesuffix("_code")]))


def _explained(message: str, cause: str, trace: str) -> str:
    """Structured loggers keep the why apart from the what: "request failed" alone explains nothing."""
    if cause != NO_TEXT:
        adds_nothing = f"{cause} IS NULL OR {cause} IN ('true', 'false', '{{}}') OR contains({message}, {cause})"
        message = f"CASE WHEN {adds_nothing} THEN {message} ELSE concat_ws(': ', {message}, {cause}) END"
    return message if trace == NO_TEXT else f"coalesce({message} || chr(10) || {trace}, {message})"
