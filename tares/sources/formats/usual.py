"""The names that loggers give to the usual fields, for every format whose records have named fields."""

import re
from collections.abc import Callable, Mapping, Sequence

from tares.sources.formats.layout import Fields, Head
from tares.sources.sql import NO_TEXT, Query, first_of

_NAMES = {
    "time": """@timestamp timestamp time ts @t __REALTIME_TIMESTAMP Timestamp Time TimeStamp datetime asctime t.$date
        time_iso8601 time_local timeMillis instant.epochSecond
        timestamp.seconds record.time.timestamp event_time eventTime log_time
        StartUTC start_time created_at _time @time date msec created t T""",
    "message": """message msg @m MESSAGE Message RenderedMessage @mt MessageTemplate record.message textPayload
        jsonPayload.message jsonPayload.msg fields.message @message short_message body Body event log text M""",
    "level": """level severity log.level levelname @l lvl level_name Level LogLevel loglevel log_level severity_text
        severityText SeverityText Severity record.level.name @level error_severity PRIORITY levelName L s""",
    "status": """status_code statusCode status http.response.status_code http.status_code http_status res.statusCode
        response.status response.status_code response.statusCode http.status httpRequest.status response_code
        StatusCode Properties.StatusCode DownstreamStatus Status""",
    "outcome": "conclusion status outcome event.outcome",
    "service": """service service.name service_name serviceName app application app_name Application
        kubernetes.container_name resource.labels.service_name SYSLOG_IDENTIFIER _SYSTEMD_UNIT""",
    "cause": "error.message err.message exception.message @x.Message error err @x exception Exception exc_info",
    "trace": """error.stack_trace err.stack error.stack exception.stacktrace stack_trace stacktrace stack
        @x.StackTrace""",
    "method": "method request_method request.method req.method http.request.method httpRequest.requestMethod",
    "url": "path uri request_uri url request.uri req.url url.path httpRequest.requestUrl RequestPath request",
}
USUAL = {role: names.split() for role, names in _NAMES.items()}
"""In order of preference."""

# Only names that settle the unit. A bare `duration` is seconds to Caddy and nanoseconds to Go.
_SCALES = {
    1.0: "duration_ms durationMs latency_ms elapsed_ms response_time_ms responseTime ElapsedMilliseconds Elapsed",
    1e3: "request_time duration_s duration_seconds",
    1e-3: "duration_us",
    1e-6: "event.duration duration_ns",
}
MILLISECONDS = {name: scale for scale, names in _SCALES.items() for name in names.split()}
_WITH_A_UNIT = ("duration", "latency", "elapsed", "took", "response_time")
_A_DURATION = re.compile(r"(?:[\d.]+ ?(?:[nuµμm]?s|m|h))+")
_A_TIME = re.compile(r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d")

Search = Callable[[str, Sequence[str]], str]
"""Given a role and names that the file's head lacks: the slow way to them, for the rows that need it."""


def plain(name: str) -> str:
    """As a column heading may be typed: `Status Code` is status_code."""
    return re.sub("[ -]", "_", name.strip().lower())


class Named:
    """Finds fields by their usual names. `seen` has an example of each field in the head of the file."""

    def __init__(self, query: Query, get: Callable[[str], str], seen: Mapping[str, object], search: Search | None):
        # Exports from pandas and spreadsheets write a status as 200.0.
        floats = {name for name in seen if name in USUAL["status"] and str(seen[name]).endswith(".0")}
        self._query = query
        self._get: Callable[[str], str] = lambda name: _whole(query.let(get(name))) if name in floats else get(name)
        self._seen = seen
        self._search = search
        self._respelled = {plain(name): name for name in seen if len(name) > 1}
        if re.fullmatch(r"[1-5]\d\d", str(seen.get("response"))):  # Logstash's name for an HTTP status.
            self._respelled.setdefault("status", "response")

    def present(self, *names: str) -> list[str]:
        exact = [name for name in names if name in self._seen]
        return exact or [self._respelled[name] for name in names if name in self._respelled]

    def find(self, role: str) -> str:
        options = [self._query.unless(self._get(name)) for name in self.present(*USUAL[role])]
        if self._search:
            options.append(self._search(role, [name for name in USUAL[role] if name not in self._seen and name[1:]]))
        return self._query.let(first_of(*options))

    def lookup(self, name: str) -> str:
        role = "status" if name == "status_code" else name
        if name not in self._seen and role in ("service", "status", "method"):
            return first_of(*map(self._get, self.present(*USUAL[role])), self._get(name))
        return self._get(name if name in self._seen else self._respelled.get(plain(name), name))

    def time(self) -> str:
        if (day := self.present("date")) and (clock := self.present("time")):
            both = f"{self._get(day[0])} || ' ' || {self._get(clock[0])}"
            return (
                f"CASE WHEN regexp_matches({self._get(clock[0])}, '^\\d\\d?:') THEN {both} ELSE {self.find('time')} END"
            )
        timelike = [name for name, example in self._seen.items() if _A_TIME.match(str(example))]
        # With several to choose from, only the user knows which is the event's.
        if len(timelike) == 1 and not self.present(*USUAL["time"]):
            return self._get(timelike[0])
        # A `time` that holds how long something took must not hide the `ts` beside it.
        present = self.present(*USUAL["time"])
        if len(present) > 1 and len(str(self._seen[present[0]])) < len("2027-1-2"):
            return first_of(*map(self._get, present[1:]))
        return self.find("time")

    def message(self) -> str:
        said = self.find("message")
        if not (self.present(*USUAL["url"]) and self.present(*USUAL["status"])):
            return said
        method, url = self.find("method"), self.find("url")
        request = f"""CASE WHEN contains({url}, ' HTTP/') THEN split_part({url}, ' HTTP/', 1)
            ELSE concat_ws(' ', {method}, {url}) END"""
        silent = f"({said} IS NULL OR {said} = 'handled request') AND {url} NOTNULL"  # Caddy's words
        return f"CASE WHEN {silent} THEN concat_ws(' ', {request}, {self.find('status')}) ELSE {said} END"

    def duration(self) -> str:
        scales = {name: scale for usual, scale in MILLISECONDS.items() for name in self.present(usual)}
        if "duration" in self._seen and self.present("request.remote_ip", "request.remote_addr"):
            scales["duration"] = 1e3
        scales |= {name: 1 for name in self.present(*_WITH_A_UNIT) if _A_DURATION.fullmatch(str(self._seen[name]))}
        return first_of(
            *(
                self._get(name) if scale == 1 else f"round(TRY_CAST({self._get(name)} AS DOUBLE) * {scale}, 6)::VARCHAR"
                for name, scale in scales.items()
            )
        )


def by_usual_names(
    query: Query,
    line: str,
    head: Head,
    get: Callable[[str], str],
    seen: Mapping[str, object],
    search: Search | None = None,
) -> Fields:
    named = Named(query, get, seen, search)
    source, status, duration = head.source, named.find("status"), named.duration()
    labels = {"service": named.lookup("service"), "status_code": status}
    found = {name: sql for name, sql in labels.items() if named.present(*USUAL[name.removesuffix("_code")])}
    return Fields(
        lookup=named.lookup,
        names=list(seen),
        time=head.time(query, named.lookup(source.time) if source.time else named.time()),
        message=first_of(_explained(query.let(named.message()), named.find("cause"), named.find("trace")), line),
        level=named.find("level"),
        status=status,
        outcome=named.find("outcome"),
        labels={} if source.labels else found,
        measures={} if duration == NO_TEXT else {"duration_ms": duration},
    )


def _whole(number: str) -> str:
    return f"split_part({number}, '.', 1)"


def _explained(message: str, cause: str, trace: str) -> str:
    """Structured loggers keep the why apart from the what: "request failed" alone explains nothing."""
    if cause != NO_TEXT:
        empty = f"{cause} IS NULL OR {cause} IN ('true', 'false', '{{}}', '<nil>', 'null')"
        message = f"""CASE WHEN {empty} OR contains({message}, {cause}) THEN {message}
            ELSE concat_ws(': ', {message}, {cause}) END"""
    return message if trace == NO_TEXT else f"coalesce({message} || chr(10) || {trace}, {message})"
