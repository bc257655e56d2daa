"""How many errors to expect of an entity, given its traffic, its record and its peers'."""

from dataclasses import dataclass

from tares.watch.signals.cells import SOURCE
from tares.watch.signals.frame import Piece, Tally
from tares.watch.signals.usual import Key, Usual

NO_RECORD = 0.5
"""The errors to assume where none were seen: Jeffreys' prior."""

_ENOUGH_SUCCESSES = 20
_PEERS_WEIGHT = (0.15, 4.0)
"""In errors: from peers whose rates differ wildly, to peers that are all alike."""


@dataclass(frozen=True)
class Outlook:
    record: Usual
    traffic: float
    """The piece's traffic as a multiple of the record's."""
    errors: float
    known: float
    """How many errors the expectation rests on."""
    by_time: bool = False
    """It is so many errors an hour, not a share of the events."""


def outlooks(piece: Piece, usual: dict[Key, Usual], *, sparse: bool) -> dict[str, Outlook]:
    source = usual.get(Key(SOURCE), Usual(piece.seconds))
    peers, growth = _peers(usual), _growth(piece, source)
    return {
        tally.key.entity: _outlook(tally, record, piece.expected(growth, record), peers, sparse)
        for tally in piece.entities()
        for record in [usual.get(tally.key, Usual(source.seconds))]
    }


def only_errors(usual: Usual) -> bool:
    """As in an error log, where the share of errors says nothing and their number must do."""
    return usual.errors > usual.events / 2


def _peers(usual: dict[Key, Usual]) -> tuple[float, float]:
    """What the entities' error rates say about any one of them, as the errors and events to add to its record."""
    peers = [u for key, u in usual.items() if key == Key(key.entity) != Key(SOURCE) and u.events and not only_errors(u)]
    errors, events = sum(peer.errors for peer in peers), sum(peer.events for peer in peers)
    rate, weight = (errors + NO_RECORD) / (events + 50), NO_RECORD
    if errors >= 10 and len(peers) >= 5:
        variance = sum((peer.errors - rate * peer.events) ** 2 / peer.events - rate for peer in peers) / events
        weight = min(max(rate**2 / max(variance, 1e-12), _PEERS_WEIGHT[0]), _PEERS_WEIGHT[1])
    return weight, weight / rate


def _growth(piece: Piece, source: Usual) -> float:
    """Of the whole source's traffic, judged by the events that are not errors."""
    tally, expected = piece.tallies[Key(SOURCE)], piece.expected(source.events - source.errors, source)
    return max((tally.events - tally.errors) / expected, 1.0) if expected >= _ENOUGH_SUCCESSES else 1.0


def _outlook(tally: Tally, record: Usual, elapsed: float, peers: tuple[float, float], sparse: bool) -> Outlook:
    """`elapsed` is the traffic that time and the source's growth would have brought."""
    peer_errors, peer_events = peers
    successes, known = record.events - record.errors, record.errors + NO_RECORD
    served = (tally.events - tally.errors) / successes if successes else 0.0
    if sparse or only_errors(record):
        traffic = max(elapsed, served if successes >= _ENOUGH_SUCCESSES else 0.0)
        return Outlook(record, traffic, known * traffic, known, by_time=True)
    if not record.events:
        like_peers = tally.events * peer_errors / peer_events
        if like_peers > known * elapsed:
            return Outlook(record, elapsed, like_peers, max(peer_errors, known))
        return Outlook(record, elapsed, known * elapsed, known, by_time=tally.errors == tally.events)
    # Errors that come on top of the usual events are not traffic, and so cannot excuse themselves.
    traffic = min(tally.events / record.events, max(served, elapsed))
    rate = max((record.errors + peer_errors) / (record.events + peer_events), record.errors / record.events)
    return Outlook(record, traffic, rate * record.events * traffic, record.errors + peer_errors)
