"""A cooldown belongs to a link (a trigger's or a handoff's way to an agent) and an entity."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from tares.core.records import Signal
from tares.core.time import DAY
from tares.state.facts import cooldown_key
from tares.state.incidents import is_unchanged
from tares.state.ledger import Incident, Ledger


def trigger_link(trigger: str, agent: str) -> str:
    return f"trigger:{trigger}>{agent}"


def handoff_link(giver: str, taker: str) -> str:
    return f"handoff:{giver}>{taker}"


def last_firing(ledger: Ledger, link: str, label: str, entity: str) -> tuple[datetime | None, datetime | None]:
    """When the trigger last fired, and up to when its events are spent. A firing that is still owed counts."""
    key = cooldown_key(link, label, entity)
    owed = next((wakeup for wakeup in ledger.owed.values() if wakeup.cooldown_key == key), None)
    return (owed.fired, owed.window.end) if owed else (ledger.cooldowns.get(key), ledger.consumed.get(key))


def wait_for(agent: str, cooldown: timedelta, incident: Incident | None, signals: Sequence[Signal]) -> timedelta:
    """The cooldown, doubled for each repeat of the same explanation, so that one outage cannot eat the cap."""
    if incident is None or incident.closed or not is_unchanged(signals, incident):
        return cooldown
    repeats = max(incident.explanations.get(agent, 0) - 1, 0)
    return max(cooldown, min(cooldown * (1 << min(repeats, 12)), DAY))
