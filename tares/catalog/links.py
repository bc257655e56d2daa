"""What wakes each agent: whose findings, and how much of its schedule."""

from msgspec import Struct

from tares.catalog.model import FINDINGS, Agent, Catalog, Filter, Trigger
from tares.catalog.values import texts
from tares.core.time import DAY, HOUR


class Link(Struct, frozen=True):
    origin: str
    target: str
    trigger: Trigger | None = None
    """A trigger over findings, even a paused one; None for a handoff."""


def agent_links(catalog: Catalog) -> list[Link]:
    links = []
    for agent in catalog.agents.values():
        links += [Link(agent.name, handoff.agent) for handoff in agent.handoffs]
        trigger = catalog.triggers.get(agent.trigger or "")
        if trigger and FINDINGS in trigger.sources:
            links += [Link(author, agent.name, trigger) for author in flagged_by(trigger)]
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


def running_agents(catalog: Catalog) -> set[str]:
    """The agents that a tick can reach, from a trigger or down a chain of findings."""
    running = [agent.name for trigger in catalog.watching() for agent in catalog.agents_on(trigger)]
    links = [
        link
        for link in agent_links(catalog)
        if not link.trigger or catalog.agents[link.target] in catalog.agents_on(link.trigger)
    ]
    for name in running:
        running += {link.target for link in links if link.origin == name}.difference(running)
    return set(running)


def hours_capped(catalog: Catalog, agent: Agent) -> float:
    """For how many hours a day the agent's schedule asks for runs that its daily cap refuses."""
    schedule = catalog.schedule_of(agent)
    if not agent.model or not schedule or schedule.skip_quiet:
        return 0
    return max(0, (DAY - agent.daily_cap * min(schedule.every, DAY)) / HOUR)
