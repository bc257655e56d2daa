"""What the agents have cost. Days and months are UTC's, as budgets are."""

from collections.abc import Iterable

from msgspec import Struct

from tares.catalog.model import Agent
from tares.report.words import cost
from tares.state.ledger import Ledger, Tally


class Total(Struct, frozen=True):
    runs: int
    failures: int
    findings: int
    seconds: float
    unpriced_calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float
    charged_usd: float

    @classmethod
    def of(cls, tallies: Iterable[Tally]) -> "Total":
        tallies = list(tallies)
        return cls(*(sum(getattr(tally, field) for tally in tallies) for field in cls.__struct_fields__))

    @property
    def cost(self) -> str:
        return cost(self.cost_usd, self.unpriced_calls)


class Spend(Struct, frozen=True):
    name: str
    today: Total
    month: Total
    agent: Agent | None = None
    """None for a provider, for the whole, and for an agent that has left the catalog."""


def total_spend(ledger: Ledger) -> Spend:
    return _spend("Total", _this_month(ledger), ledger)


def spend_by_agent(ledger: Ledger) -> list[Spend]:
    month = _this_month(ledger)
    agents = {agent.name: agent for agent in ledger.outline.agents}
    names = dict.fromkeys([*agents, *(tally.agent for tally in month)])
    return [_spend(name, [t for t in month if t.agent == name], ledger, agents.get(name)) for name in names]


def spend_by_provider(ledger: Ledger) -> list[Spend]:
    month = [tally for tally in _this_month(ledger) if tally.runs or tally.calls]
    names = sorted({tally.provider for tally in month})
    return [_spend(name, [tally for tally in month if tally.provider == name], ledger) for name in names]


def totals_by_model(ledger: Ledger, agent: str) -> dict[tuple[str, str | None], Total]:
    """By provider and model, over all the days that the ledger holds."""
    tallies = [tally for tally in ledger.tallies.values() if tally.agent == agent and tally.runs]
    models = dict.fromkeys((tally.provider, tally.model) for tally in tallies)
    return {key: Total.of(tally for tally in tallies if (tally.provider, tally.model) == key) for key in models}


def _this_month(ledger: Ledger) -> list[Tally]:
    month = f"{ledger.now:%Y-%m}"
    return [tally for tally in ledger.tallies.values() if tally.day.startswith(month)]


def _spend(name: str, month: list[Tally], ledger: Ledger, agent: Agent | None = None) -> Spend:
    today = f"{ledger.now:%Y-%m-%d}"
    return Spend(name, Total.of(tally for tally in month if tally.day == today), Total.of(month), agent)
