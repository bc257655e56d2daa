"""Whom a finding wakes next, through a handoff or a trigger over findings."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import timedelta

from tares.agents.limits import CHAIN_STOPPED, MAX_DEPTH
from tares.catalog.model import FINDINGS, Catalog
from tares.core.records import Finding
from tares.core.time import Window, format_duration
from tares.state.facts import Wakeup
from tares.state.incidents import stays_dismissed
from tares.state.ledger import Ledger
from tares.watch.cooldowns import handoff_link, trigger_link, wait_for
from tares.watch.findings import firing_findings


@dataclass(frozen=True)
class Followup:
    wakeup: Wakeup
    skipped: str | None = None
    """Noted in the results of the run that made the finding."""
    capped: str | None = None
    """Recorded as a capped run of its own."""
    remark: str | None = None

    @property
    def results(self) -> list[str]:
        how = "handoff" if self.wakeup.trigger is None else f"trigger {self.wakeup.trigger}"
        why_not = self.skipped or self.capped
        result = f"{how} to {self.wakeup.agent}" + (f" skipped: {why_not}" if why_not else "")
        return [result, self.remark] if self.remark else [result]


def followups(
    catalog: Catalog, ledger: Ledger, finding: Finding, window: Window, depth: int, running: Container[str]
) -> list[Followup]:
    """`window` and `depth` are those of the finding's run; `running` holds the keys of the wakeups under way."""
    found = []
    for wakeup, cooldown in _asked_for(catalog, ledger, finding, window, depth + 1):
        if skipped := _skipped(ledger, finding, wakeup, cooldown):
            found.append(skipped)
        elif wakeup.depth > MAX_DEPTH:
            found.append(Followup(wakeup, capped=CHAIN_STOPPED))
        elif wakeup.key in running:
            found.append(Followup(wakeup, capped=f"{wakeup.agent} is already running for {wakeup.entity}"))
        else:
            found.append(Followup(wakeup))
    return found


def _asked_for(
    catalog: Catalog, ledger: Ledger, finding: Finding, window: Window, depth: int
) -> Iterator[tuple[Wakeup, timedelta]]:
    def wakeup(agent: str, link: str, trigger: str | None = None, handed: list[Finding] | None = None) -> Wakeup:
        return Wakeup(
            agent=agent,
            label=finding.label,
            entity=finding.entity,
            woken_by="trigger" if trigger else "handoff",
            since=finding.time,
            window=window,
            link=link,
            fired=finding.time,
            trigger=trigger,
            parent=finding.run,
            depth=depth,
            findings=tuple(each.id for each in handed or [finding]),
            signals=finding.signals,
        )

    for handoff in catalog.agents[finding.agent].handoffs:
        if handoff.verdict.lower() == (finding.verdict or "").lower():
            yield wakeup(handoff.agent, handoff_link(finding.agent, handoff.agent)), handoff.cooldown
    for trigger in (trigger for trigger in catalog.triggers.values() if FINDINGS in trigger.sources):
        for agent in catalog.agents_on(trigger):
            link = trigger_link(trigger.name, agent.name)
            consumed = ledger.consumed.get(wakeup(agent.name, link).cooldown_key)
            if handed := firing_findings(trigger, finding, ledger.findings.values(), consumed):
                yield wakeup(agent.name, link, trigger.name, handed), trigger.cooldown


def _skipped(ledger: Ledger, finding: Finding, wakeup: Wakeup, cooldown: timedelta) -> Followup | None:
    incident = ledger.latest_incident(finding.project, finding.label, finding.entity)
    fired = ledger.cooldowns.get(wakeup.cooldown_key)
    if fired and finding.time < fired + cooldown:
        return Followup(wakeup, skipped="cooldown")
    if fired and finding.time < fired + (wait := wait_for(wakeup.agent, cooldown, incident, finding.signals)):
        grown = f"the cooldown has grown to {format_duration(wait)}, as the incident is explained and unchanged"
        return Followup(wakeup, skipped="cooldown", remark=grown)
    if incident and not finding.closes and stays_dismissed(finding, incident):
        return Followup(wakeup, skipped="dismissed as noise, and no worse since")
    return None
