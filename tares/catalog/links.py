"""Which agent's findings wake which other agent."""

from datetime import timedelta

from msgspec import Struct

from tares.catalog.model import FINDINGS, Catalog, Filter, Trigger
from tares.catalog.values import texts


class Link(Struct, frozen=True):
    origin: str
    target: str
    cooldown: timedelta
    verdict: str | None = None
    """Set for a handoff."""
    trigger: Trigger | None = None
    """Set for a trigger over findings, even a paused one."""


def agent_links(catalog: Catalog) -> list[Link]:
    links = []
    for agent in catalog.agents.values():
        links += [Link(agent.name, handoff.agent, handoff.cooldown, handoff.verdict) for handoff in agent.handoffs]
        trigger = catalog.triggers.get(agent.trigger or "")
        if trigger and FINDINGS in trigger.sources:
            links += [Link(author, agent.name, trigger.cooldown, trigger=trigger) for author in flagged_by(trigger)]
    return [link for link in links if link.origin in catalog.agents and link.target in catalog.agents]


def flagged_by(trigger: Trigger) -> list[str]:
    """The agents whose findings a trigger over findings selects."""
    selecting = [rule for rule in trigger.filters if rule.field == "agent" and rule.op in ("eq", "in")]
    names = dict.fromkeys(name for rule in selecting for name in texts(rule.value))
    return [name for name in names if lets_through(trigger, "agent", name)]


def lets_through(trigger: Trigger, field: str, value: str) -> bool:
    return all(_matches(rule, value.lower()) for rule in trigger.filters if rule.field == field)


def _matches(rule: Filter, value: str) -> bool:
    wanted = [item.lower() for item in texts(rule.value)]
    if rule.op in ("eq", "in", "neq"):
        return (value in wanted) != (rule.op == "neq")
    # A regular expression is not run here: one from an unreviewed change could take forever.
    return rule.op != "contains" or any(item in value for item in wanted)
