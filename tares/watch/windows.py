"""When a trigger is due and which window it owes a look, on a clock that runs late, drops ticks and doubles them."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from tares.catalog.model import Schedule, Threshold
from tares.core.time import DAY, MINUTE, Window, floor_to
from tares.state.facts import Cursor

CATCH_UP = DAY
LATENESS = 10 * MINUTE
RETRIES = 2


def is_due(condition: Schedule | Threshold, cursors: Sequence[Cursor | None], now: datetime) -> bool:
    looked = max((cursor.looked for cursor in cursors if cursor), default=None)
    if looked is None:
        return True
    if isinstance(condition, Schedule):
        return floor_to(now, condition.every) > looked
    return now > looked


def period(condition: Schedule | Threshold) -> timedelta:
    return condition.every if isinstance(condition, Schedule) else condition.window


def owed_window(condition: Schedule | Threshold, resume: datetime | None, now: datetime) -> Window:
    """From where the last look ended: a fixed look back would drop the logs between two late ticks."""
    usual = now - period(condition)
    if resume is None:
        return Window(usual, now)
    start = min(usual, resume) if isinstance(condition, Schedule) else resume
    return Window(max(start, min(usual, now - CATCH_UP)), now)


def recent_minutes(looked: datetime) -> Window:
    """The minutes that events may still arrive in after a look."""
    return Window(floor_to(looked, MINUTE) - LATENESS, looked)


def lag_since(cursor: Cursor, recounted: Sequence[int]) -> timedelta:
    """From the first minute that has gained events since it was counted, to the look that counted it."""
    start = recent_minutes(cursor.looked).start
    for minute, (then, since) in enumerate(zip(cursor.recent, recounted, strict=False)):
        if since > then:
            return cursor.looked - (start + minute * MINUTE)
    return timedelta()


def after_failure(cursor: Cursor | None, window: Window, recent: tuple[int, ...]) -> Cursor:
    """The next tick covers the window again, except for the part that has had all its retries."""
    ends = [end for end in (cursor.failed_ends if cursor else ()) if end > window.start] + [window.end]
    until = ends.pop(0) if len(ends) > RETRIES else window.start
    return Cursor(until=until, looked=window.end, failed_ends=tuple(ends), recent=recent)
