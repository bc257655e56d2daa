"""A cooldown belongs to a link (a trigger's or a handoff's way to an agent) and an entity."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from tares.core.records import Run, Signal
from tares.core.time import DAY, EPOCH, Window
from tares.state.facts import Wakeup, cooldown_key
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
    fired, consumed = ledger.cooldowns.get(key), ledger.consumed.get(key)
    if owed is None:
        return fired, consumed
    # What is owed may be a firing of late events, from before the last one.
    return max(owed.fired, fired or EPOCH), max(owed.window.end, consumed or EPOCH)


def fired_windows(ledger: Ledger, trigger: str, agent: str, entity: str) -> list[Window]:
    """What the trigger has woken the agent for, or still owes it, oldest first."""
    woken: list[Run | Wakeup] = [*ledger.runs.values(), *ledger.owed.values()]
    wanted = ("trigger", trigger, agent, entity)
    return sorted(w.window for w in woken if w.window and (w.woken_by, w.trigger, w.agent, w.entity) == wanted)


def wait_for(agent: str, cooldown: timedelta, incident: Incident | None, signals: Sequence[Signal]) -> timedelta:
    """The cooldown, doubled for each repeat of the same explanation, so that one outage cannot eat the cap."""
    if incident is None or incident.closed or not is_unchanged(signals, incident):
        return cooldown
    repeats = max(incident.explanations.get(agent, 0) - 1, 0)
    return max(cooldown, min(cooldown * (1 << min(repeats, 12)), DAY))
