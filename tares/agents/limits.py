"""Whether a run may start or go on."""

from datetime import datetime

from tares.catalog.model import Agent, Catalog
from tares.state.ledger import Ledger

MAX_DEPTH = 3
CHAIN_STOPPED = f"handoff chain stopped at depth {MAX_DEPTH}"


def uses_model(agent: Agent, catalog: Catalog) -> bool:
    return catalog.providers[agent.provider].kind != "rules"


def over_cap(agent: Agent, ledger: Ledger, now: datetime, reserved: int) -> str | None:
    """`reserved` runs have started, and are still waiting for their first answer."""
    if ledger.runs_against_cap(agent.name, now) + reserved < agent.daily_cap:
        return None
    return f"{agent.name} has reached its daily cap of {agent.daily_cap} runs in 24 hours"


def over_budget(agent: Agent, ledger: Ledger, now: datetime) -> str | None:
    if agent.budget_usd is None or ledger.charged_this_month(agent.name, now) < agent.budget_usd:
        return None
    return f"{agent.name} has used its budget of ${agent.budget_usd:g} for {now:%Y-%m}"
