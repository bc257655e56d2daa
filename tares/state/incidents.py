"""The fold that gathers findings and signals into incidents."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec.structs import replace

from tares.core.records import Finding, Run, Signal
from tares.core.text import clip
from tares.core.time import DAY, HOUR, MINUTE
from tares.state.facts import Found, IncidentClosed, Measured, Unreviewed
from tares.state.ids import incident_id
from tares.state.ledger import Incident, Ledger

RECURRENCE = 2 * HOUR
"""Trouble this soon after an incident closed is the same incident."""
DISMISSAL = DAY
"""A dismissed signal is forgotten once it has been absent this long."""
TOGETHER = 5 * MINUTE
WORSE = 2.0
_OVER_AFTER = 2 * MINUTE
_SHORTEST_BLIP = 4 * MINUTE
_SIGNALS_KEPT = 20
_IN = " in "


def is_dismissed(signal: Signal, incident: Incident, now: datetime) -> bool:
    """An agent called this noise, and it has not got worse."""
    level = incident.dismissed.get(signal.key)
    if level is None or now - incident.updated >= DISMISSAL:
        return False
    return signal.level < WORSE * level and not _outlasts_blip(signal, incident)


def _outlasts_blip(signal: Signal, incident: Incident) -> bool:
    """Dismissing a burst that had ended says nothing about the same trouble when it stays."""
    blip = incident.signals.get(signal.key)
    if blip is None or incident.closed is None or incident.closed - blip.latest < _OVER_AFTER:
        return False
    return signal.latest - signal.onset >= WORSE * max(blip.latest - blip.onset, _SHORTEST_BLIP)


def stays_dismissed(finding: Finding, incident: Incident) -> bool:
    return bool(finding.signals) and all(is_dismissed(signal, incident, finding.time) for signal in finding.signals)


def is_unchanged(signals: Iterable[Signal], incident: Incident) -> bool:
    """Nothing here is of a new kind, or worse than when the root cause was last written."""
    return _within(signals, incident.explained)


def _within(signals: Iterable[Signal], known: dict[str, float]) -> bool:
    """The same trouble showing in one more source is no change, and levels compare only within a source."""
    kinds = {key.partition(_IN)[0] for key in known}
    return all(
        level < WORSE * max(known[key], 1e-9) if key in known else key.partition(_IN)[0] in kinds
        for key, level in _levels(signals).items()
    )


def measure(ledger: Ledger, fact: Measured, now: datetime) -> None:
    for entity, signals in _by_entity(fact.signals).items():
        incident = ledger.latest_incident(fact.project, fact.label, entity)
        if incident and incident.closed is None:
            _add_signals(incident, signals, fact.trigger)
            incident.healthy_seconds.pop(fact.trigger, None)
            incident.measured_until[fact.trigger] = fact.window.end
        elif incident and any(is_dismissed(signal, incident, now) for signal in signals):
            incident.updated = now
    for entity in fact.healthy:
        incident = ledger.latest_incident(fact.project, fact.label, entity)
        if incident and incident.closed is None:
            # Windows overlap after a late tick, and no minute may count twice.
            start = max(fact.window.start, incident.measured_until.get(fact.trigger, incident.updated))
            gained = max((fact.window.end - start).total_seconds(), 0.0)
            incident.healthy_seconds[fact.trigger] = incident.healthy_seconds.get(fact.trigger, 0.0) + gained
            incident.measured_until[fact.trigger] = max(start, fact.window.end)


def add_finding(ledger: Ledger, fact: Found) -> None:
    finding = fact.finding
    run = ledger.runs[finding.run]
    incident = _incident_for(ledger, fact.id, finding.project, finding.label, finding.entity, finding.signals)
    ledger.findings[finding.id] = replace(finding, incident=incident.id)
    incident.findings.append(finding.id)
    _link(incident, run.id)
    explains = run.parent is not None and run.entity == finding.entity
    if run.parent and not explains:  # The root cause lies in another entity, so the two belong together.
        incident.group = next((i.group for i in ledger.incidents.values() if run.parent in i.runs), incident.group)
    if incident.closed and not finding.closes and not explains:
        if stays_dismissed(finding, incident):
            return
        _reopen(ledger, incident, finding.signals)

    lead = ledger.findings.get(incident.lead or "")
    lead_explains = lead is not None and ledger.runs[lead.run].parent is not None
    if explains or finding.closes or not lead_explains or not is_unchanged(finding.signals, incident):
        incident.lead, incident.verdict = finding.id, finding.verdict
        incident.headline, incident.next_step = finding.headline, finding.next_step
    if finding.verdict and finding.verdict not in incident.verdicts:
        incident.verdicts.append(finding.verdict)
    incident.updated, incident.unreviewed = finding.time, None
    if explains:
        _explain(incident, finding)
    else:
        _add_signals(incident, finding.signals, run.trigger)
        incident.reported = _newest(incident.reported, finding.signals)
        incident.healthy_seconds, incident.measured_until = {}, {}
    if finding.closes and incident.closed is None:
        why = f"{finding.agent} concluded {finding.verdict}" if finding.verdict else "no signal was measured"
        incident.closed, incident.closed_because = finding.time, why
        # A failed change is an event and a condition is the user's own rule: the next one of either always counts.
        noise = (signal for signal in incident.signals.values() if signal.kind not in ("failed_change", "condition"))
        incident.dismissed = {signal.key: signal.level for signal in noise}


def add_unreviewed(ledger: Ledger, fact: Unreviewed, now: datetime) -> None:
    for entity, signals in _by_entity(fact.signals).items():
        incident = _incident_for(ledger, fact.id, fact.project, signals[0].label, entity, signals)
        if incident.closed:
            _reopen(ledger, incident, signals)
        _add_signals(incident, signals, fact.trigger)
        _link(incident, fact.run)
        incident.updated = now
        if not _within(signals, _levels(incident.reported.values())) or incident.lead is None:
            incident.unreviewed = fact.reason
        if incident.lead is None:
            incident.headline = clip(f"{entity}: {signals[0].text}", 100)


def add_run(ledger: Ledger, run: Run) -> None:
    """A handed-off run belongs to its parent's incident even when it was capped or found nothing."""
    if run.parent:
        for incident in ledger.incidents.values():
            if incident.entity == run.entity and run.parent in incident.runs:
                _link(incident, run.id)


def close(ledger: Ledger, fact: IncidentClosed, now: datetime) -> None:
    incident = ledger.incidents.get(fact.incident)  # After a merge it may have become part of another.
    if incident and incident.closed is None:
        incident.closed, incident.closed_because, incident.updated = now, fact.reason, now
        if fact.reviewed:
            incident.unreviewed = None


def _incident_for(
    ledger: Ledger, fact_id: str, project: str | None, label: str, entity: str, signals: Sequence[Signal]
) -> Incident:
    now = ledger.ticks[-1].now
    latest = ledger.latest_incident(project, label, entity)
    if latest and (latest.closed is None or now - latest.updated < (DISMISSAL if latest.dismissed else RECURRENCE)):
        return latest
    name, onset = incident_id(fact_id, entity, now), _onset(signals, now)
    group = _group_at(ledger, project, onset) or name
    ledger.incidents[name] = Incident(
        id=name, project=project, label=label, entity=entity, opened=now, onset=onset, updated=now, group=group
    )
    return ledger.incidents[name]


def _onset(signals: Iterable[Signal], otherwise: datetime) -> datetime:
    return min((signal.onset for signal in signals), default=otherwise)


def _group_at(ledger: Ledger, project: str | None, onset: datetime) -> str | None:
    """That of an open incident whose present episode began at about the same time."""
    for peer in ledger.open_incidents():
        began = peer.onset if peer.episode == 1 else _onset(peer.signals.values(), peer.onset)
        if peer.project == project and abs(began - onset) <= TOGETHER:
            return peer.group
    return None


def _reopen(ledger: Ledger, incident: Incident, signals: Sequence[Signal]) -> None:
    incident.group = _group_at(ledger, incident.project, _onset(signals, ledger.ticks[-1].now)) or incident.group
    incident.episode += 1
    incident.closed = incident.closed_because = incident.lead = incident.verdict = None
    incident.next_step, incident.verdicts = "", []
    incident.signals, incident.dismissed, incident.explained, incident.explanations = {}, {}, {}, {}
    incident.healthy_seconds, incident.measured_until = {}, {}


def _explain(incident: Incident, finding: Finding) -> None:
    if not is_unchanged(finding.signals, incident):
        incident.explanations = {}
        incident.explained |= _levels(finding.signals)
    incident.explained = _levels(finding.signals) | incident.explained
    incident.explanations[finding.agent] = incident.explanations.get(finding.agent, 0) + 1


def _add_signals(incident: Incident, signals: Sequence[Signal], trigger: str | None) -> None:
    incident.signals = _newest(incident.signals, signals)
    if trigger and trigger not in incident.triggers:
        incident.triggers.append(trigger)


def _newest(known: dict[str, Signal], signals: Iterable[Signal]) -> dict[str, Signal]:
    merged = known | {signal.key: signal for signal in signals}
    kept = {signal.key for signal in sorted(merged.values(), key=lambda s: (s.latest, s.score))[-_SIGNALS_KEPT:]}
    return {key: signal for key, signal in merged.items() if key in kept}


def _link(incident: Incident, run: str) -> None:
    if run not in incident.runs:
        incident.runs.append(run)


def _levels(signals: Iterable[Signal]) -> dict[str, float]:
    """The worst level of each kind. Which pattern leads flickers during an outage, and that is no change."""
    levels: dict[str, float] = {}
    for signal in signals:
        kind = f"{signal.kind}:{signal.measure or ''}{_IN}{signal.source}"
        levels[kind] = max(signal.level, levels.get(kind, signal.level))
    return levels


def _by_entity(signals: Iterable[Signal]) -> dict[str, list[Signal]]:
    grouped: dict[str, list[Signal]] = {}
    for signal in signals:
        grouped.setdefault(signal.entity, []).append(signal)
    return grouped
