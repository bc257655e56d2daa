"""An incident with everything that its card and its page show."""

from itertools import groupby

from msgspec import Struct

from tares.core.records import Evidence, Finding, Line, Run, Signal
from tares.report.site.chart import Chart, incident_chart
from tares.report.site.story import Moment, in_brief, story_of
from tares.state.ledger import Incident, Ledger
from tares.state.store import Store

# These bound the Overview's size however bad the month was. Every incident has its page regardless.
_FULL_CARDS = 24
_FULL_CLOSED_CARDS = 6
_ROWS = 120


class Card(Struct, frozen=True):
    incident: Incident
    state: str
    """`open`, `unreviewed` or `closed`."""
    lead: Finding | None
    signals: list[Signal]
    """Most serious first."""
    lines: tuple[Line, ...]
    changes: tuple[Line, ...]
    chart: Chart | None
    story: list[Moment]
    brief: list[Moment]
    runs: list[Run]


class Shelf(Struct, frozen=True):
    """How the Overview lays the cards out."""

    groups: list[list[Card]]
    """In full; those that broke together share a group."""
    rows: list[Card]
    overflow: list[Card]


def cards_of(store: Store, ledger: Ledger) -> list[Card]:
    """Open ones first, then the newest. Signals that an agent later found to be nothing get no card."""
    incidents = [each for each in ledger.incidents.values() if each.findings or each.unreviewed]
    groups: dict[tuple[bool, str], list[Incident]] = {}
    for incident in incidents:
        groups.setdefault(_group_of(incident), []).append(incident)
    newest_first = sorted(groups.values(), key=lambda group: max(i.closed or i.opened for i in group), reverse=True)
    open_first = sorted(newest_first, key=lambda group: group[0].closed is not None)
    return [_card(store, ledger, incident) for group in open_first for incident in group]


def shelf_of(cards: list[Card]) -> Shelf:
    full = min(sum(card.state != "closed" for card in cards) + _FULL_CLOSED_CARDS, _FULL_CARDS)
    groups = [list(group) for _, group in groupby(cards[:full], lambda card: _group_of(card.incident))]
    return Shelf(groups, cards[full : full + _ROWS], cards[full + _ROWS :])


def _group_of(incident: Incident) -> tuple[bool, str]:
    return incident.closed is None, incident.group or incident.id


def _card(store: Store, ledger: Ledger, incident: Incident) -> Card:
    lead = ledger.findings.get(incident.lead or "")
    signals = sorted(incident.signals.values(), key=lambda signal: signal.score, reverse=True)
    owners = [*incident.findings[-1:], *([lead.id] if lead else []), *incident.findings[:1]]
    owners = [incident.id, *owners] if incident.unreviewed else owners
    stored = {owner: store.evidence(owner) for owner in dict.fromkeys(owners)}
    cited = [stored[lead.id], *stored.values()] if lead else stored.values()
    charted = _showing_onset(list(stored.values()), incident)
    story = story_of(incident, ledger)
    return Card(
        incident,
        "closed" if incident.closed else "open" if lead else "unreviewed",
        lead,
        signals,
        next((evidence.lines for evidence in cited if evidence.lines), ()),
        charted.changes,
        incident_chart(charted, signals, incident.onset),
        story,
        in_brief(story, lead),
        [ledger.runs[name] for name in incident.runs if name in ledger.runs],
    )


def _showing_onset(newest_first: list[Evidence], incident: Incident) -> Evidence:
    """The newest evidence that still shows how it began; for one that came back, simply the newest."""
    charted = [evidence for evidence in newest_first if evidence.series]
    early = [each for each in charted if incident.episode == 1 and each.series and incident.onset in each.series.window]
    return next(iter([*early, *charted, *newest_first]), Evidence())
