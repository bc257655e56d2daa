"""What incidents change about watching: which signals are news, and when it is over."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from tares.catalog.model import Catalog
from tares.core.records import Signal
from tares.core.time import MINUTE, format_duration
from tares.state.facts import IncidentClosed
from tares.state.incidents import WORSE, is_dismissed
from tares.state.ledger import Incident, Ledger

HEALTHY_FOR = 30 * MINUTE
_ERRORS = ("error_rate", "error_pattern")


def old_news(signal: Signal, incident: Incident | None, now: datetime) -> str | None:
    """Why no agent need look at this signal, if that is so."""
    if incident is None:
        return None
    if is_dismissed(signal, incident, now):
        return "was dismissed as noise and is no worse"
    if any(_repeats(signal, reported) for reported in incident.reported.values()):
        return "has been reported, and has had nothing new since"
    return None


def _repeats(signal: Signal, reported: Signal) -> bool:
    """Windows overlap after a late tick, a retry or late events, and then the same burst is measured again."""
    same_errors = signal.source == reported.source and signal.kind in _ERRORS and reported.kind in _ERRORS
    worse = signal.key == reported.key and signal.level > 0 and signal.level >= WORSE * reported.level
    return (same_errors or signal.key == reported.key) and signal.latest <= reported.latest and not worse


def recovered(catalog: Catalog, ledger: Ledger) -> list[IncidentClosed]:
    """Every trigger that raised an incident must have seen it well. Time without data counts for nothing."""
    watching = {trigger.name for trigger in catalog.watching()}
    closing = []
    for incident in ledger.open_incidents():
        well = [name for name, seconds in incident.healthy_seconds.items() if seconds >= HEALTHY_FOR.total_seconds()]
        if well and all(name in well for name in incident.triggers if name in watching):
            reason = f"measured healthy for {format_duration(HEALTHY_FOR)}"
            closing.append(IncidentClosed(incident=incident.id, reason=reason))
    return closing


def without_lines(signals: Iterable[Signal]) -> tuple[Signal, ...]:
    """Signals are kept for good, and log lines are not."""
    return tuple(replace(signal, line=None, changes=()) for signal in signals)
