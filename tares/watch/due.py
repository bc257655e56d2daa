"""Which agents' triggers are due. Deciding this reads no source."""

from dataclasses import dataclass
from datetime import datetime

from tares.catalog.model import Agent, Catalog, Trigger
from tares.state.facts import Cursor, cursor_key
from tares.state.ledger import Ledger
from tares.watch.windows import is_due


@dataclass(frozen=True)
class Due:
    trigger: Trigger
    agent: Agent
    cursors: dict[str, Cursor | None]
    """By source."""


def due_now(catalog: Catalog, ledger: Ledger, now: datetime) -> list[Due]:
    candidates = (
        Due(trigger, agent, {source: ledger.cursors.get(cursor_key(agent.name, source)) for source in trigger.sources})
        for trigger in catalog.watching()
        for agent in catalog.agents_on(trigger)
    )
    return [due for due in candidates if is_due(due.trigger.condition, list(due.cursors.values()), now)]
