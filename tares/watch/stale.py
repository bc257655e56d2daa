"""A source that can be read but brings nothing, where no signal would say so: a dead shipper, or a wrong zone."""

from itertools import dropwhile

from tares.catalog.model import Schedule
from tares.core.time import MINUTE
from tares.state.ledger import Ledger
from tares.watch.sliding import fires_on_silence

_STALE_AFTER = 50 * MINUTE
"""Under an hour, which is the least that a wrong zone is usually off by."""
_BUSY = 30
"""Events in a tick. A log that sometimes has fewer may well have none at night."""


def is_stale(source: str, ledger: Ledger) -> bool:
    """No tick of the last day has seen an event in it, or it was always busy and no trigger looks for silence."""
    health = ledger.sources.get(source)
    if health is None or health.status.error or health.status.sparse or health.status.events:
        return False
    if health.checked - (health.newest or health.volumes[0][0]) < _STALE_AFTER or _is_reported(source, ledger):
        return False
    earlier = list(dropwhile(lambda events: not events, (events for _, events in reversed(health.volumes))))
    # The newest of them saw the log stop, so it may have had any number.
    return not earlier or (min(earlier[1:] or earlier) >= _BUSY and not _silence_is_watched(source, ledger))


def _is_reported(source: str, ledger: Ledger) -> bool:
    signals = (signal for incident in ledger.open_incidents() for signal in incident.signals.values())
    return any((signal.kind, signal.source) == ("silent", source) for signal in signals)


def _silence_is_watched(source: str, ledger: Ledger) -> bool:
    conditions = (t.condition for t in ledger.outline.triggers if source in t.sources and not t.paused)
    return any(isinstance(condition, Schedule) or fires_on_silence(condition) for condition in conditions)
