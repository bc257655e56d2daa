"""The same generated traffic, written in each format."""

from datetime import datetime, timedelta
from pathlib import Path

import duckdb

_EVENTS = """
    SELECT to_timestamp({start} + i * {step}) AS t, 'service-' || hash(i) % 20 AS service,
           hash(i, 1) % 100 = 0 OR (hash(i) % 20 = 7 AND i > {count} * {faulty} AND hash(i, 5) % 4 = 0) AS failed,
           if(failed, 500, [200, 200, 200, 201, 404][1 + CAST(hash(i, 2) % 5 AS INTEGER)]) AS status,
           if(failed, 'error', 'info') AS level, 5 + hash(i, 3) % 40 * (1 + hash(i, 6) % 9) AS ms,
           '/api/' || ['orders', 'carts', 'users'][1 + CAST(hash(i, 7) % 3 AS INTEGER)]
               || '/' || hash(i, 4) % 99991 AS path,
           if(failed, 'upstream timed out for ', 'request completed for ') || path AS message,
           strftime(t, '%Y-%m-%dT%H:%M:%S.%gZ') AS iso, strftime(t, '%Y-%m-%d %H:%M:%S.%g') AS plain,
           json_object('ts', iso, 'level', level, 'service', service, 'status_code', status, 'duration_ms', ms,
                       'method', 'GET', 'message', message)::VARCHAR AS json,
           'SELECT * FROM orders WHERE customer_id = ' || hash(i, 4) % 99991 AS query
    FROM range({count}) AS numbers(i)"""

# Each format: its line in SQL, and the label that names an entity in it (None: the source is one entity).
FORMATS = {
    "json": ("json", "service"),
    "access": (
        """format('10.0.{}.{} - - [{}] "GET {} HTTP/1.1" {} {} "-" "Mozilla/5.0 (X11; Linux)"',
                  ms % 250, status % 250, strftime(t, '%d/%b/%Y:%H:%M:%S +0000'), path, status, ms * 17)""",
        None,
    ),
    "logfmt": (
        """format('ts={} level={} service={} status_code={} duration_ms={} msg="{}"',
                  iso, level, service, status, ms, message)""",
        "service",
    ),
    "csv": ("concat_ws(',', iso, level, service, status, ms, message)", "service"),
    "docker": ("json_object('log', json || chr(10), 'stream', 'stdout', 'time', iso)", "service"),
    "cri": ("iso || ' stdout F ' || json", "service"),
    "otlp": (
        """json_object('resourceLogs', [{
               resource: {attributes: [{key: 'service.name', value: {stringValue: service}}]},
               scopeLogs: [{logRecords: [
                   {timeUnixNano: epoch_ns(t)::VARCHAR, severityText: level, body: {stringValue: message}}]}]}])""",
        None,
    ),
    "syslog": ("format('<{}>1 {} host {} 1 - - {}', if(failed, 11, 14), iso, service, message)", None),
    "nginx_error": (
        "format('{} [{}] 7#7: *{} {}, client: 10.0.0.1', strftime(t, '%Y/%m/%d %H:%M:%S'), level, ms, message)",
        None,
    ),
    "text": (
        """format('{} {} [{}] {}', plain, upper(level), service, message)
           || if(failed, chr(10) || chr(9) || 'at shop.Orders.place(Orders.java:41)', '')""",
        None,
    ),
    "postgres": (
        "format('{} UTC [{}] app@shop LOG:  duration: {}.250 ms  statement: {}', plain, status, ms, query)",
        None,
    ),
    "mysql_slow": (
        """concat_ws(chr(10), '# Time: ' || iso, '# User@Host: app[app] @ localhost []  Id: 5',
                     '# Query_time: ' || ms / 1000 || '  Lock_time: 0.0001 Rows_sent: 1  Rows_examined: 9',
                     'SET timestamp=' || CAST(floor(epoch(t)) AS BIGINT) || ';', query || ';')""",
        None,
    ),
    "parquet": ("t AS ts, level, service, status AS status_code, ms AS duration_ms, message", "service"),
}


def write_log(path: Path, name: str, count: int, end: datetime, span: timedelta, *, fault: bool = True) -> Path:
    """With `fault`, a quarter of one service's requests fail in the last fifth of the span."""
    path.parent.mkdir(parents=True, exist_ok=True)
    step = span.total_seconds() / count
    events = _EVENTS.format(start=(end - span).timestamp(), step=step, count=count, faulty=0.8 if fault else 1)
    line = FORMATS[name][0]
    if name == "parquet":
        copy = f"COPY (SELECT {line} FROM ({events})) TO ? (FORMAT parquet)"
    else:
        columns = '"ts,level,service,status_code,duration_ms,message"'
        options = f"FORMAT csv, QUOTE '', ESCAPE '', HEADER {name == 'csv'}"
        copy = f"COPY (SELECT {line} AS {columns} FROM ({events})) TO ? ({options})"
    with duckdb.connect() as db:
        db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        db.execute(copy, [str(path)])
    return path
