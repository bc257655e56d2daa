"""Windows, durations and the one spelling of a time. Every datetime in Tares is aware and in UTC."""

import re
from datetime import UTC, datetime, timedelta

from msgspec import Struct

SECOND = timedelta(seconds=1)
MINUTE = timedelta(minutes=1)
HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_UNITS = {"d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND}
_DURATION = re.compile(r"(?:([0-9]{1,9}) ?([dhms]) ?)")
_LONGEST = 3650 * DAY


class Window(Struct, frozen=True, order=True):
    """The half-open range [start, end)."""

    start: datetime
    end: datetime

    @property
    def length(self) -> timedelta:
        return self.end - self.start

    def before(self) -> "Window":
        """The equally long window that ends where this one starts."""
        return Window(self.start - self.length, self.start)

    def overlap(self, other: "Window") -> "Window | None":
        start, end = max(self.start, other.start), min(self.end, other.end)
        return Window(start, end) if start < end else None

    def span(self, other: "Window") -> "Window":
        return Window(min(self.start, other.start), max(self.end, other.end))

    def __contains__(self, moment: datetime) -> bool:
        return self.start <= moment < self.end

    def __str__(self) -> str:
        return f"{rfc3339(self.start)} to {rfc3339(self.end)}"


def floor_to(moment: datetime, step: timedelta) -> datetime:
    """The start of the slot that holds the moment. Slots count from the epoch."""
    return moment - (moment - EPOCH) % step


def rfc3339(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def parse_time(text: str) -> datetime:
    """An RFC 3339 time or a date; without a zone it is UTC."""
    try:
        moment = datetime.fromisoformat(text.strip().upper())
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is not a time; write it like 2027-01-02T10:00:00Z") from None
    if not 1970 <= moment.year < 3000:
        raise ValueError(f"{text!r} is outside the years 1970 to 2999")
    return moment


def parse_duration(text: str) -> timedelta:
    """A length such as 90s, 10m, 1h30m or 14d."""
    spelled = text.strip().lower()
    if not spelled or _DURATION.sub("", spelled):
        raise ValueError(f"{text!r} is not a duration; write a number and s, m, h or d, like 30m or 1h30m")
    seconds = sum(int(count) * _UNITS[unit].total_seconds() for count, unit in _DURATION.findall(spelled))
    if seconds > _LONGEST.total_seconds():
        raise ValueError(f"{text!r} is longer than ten years")
    return timedelta(seconds=seconds)


def format_duration(length: timedelta) -> str:
    """The spelling that parse_duration reads back, to the second."""
    parts = []
    for unit, size in _UNITS.items():
        count, length = divmod(length, size)
        if count:
            parts.append(f"{count}{unit}")
    return "".join(parts) or "0s"
