"""One JSON document per tick that has news."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from tares.catalog.endpoints import connect
from tares.catalog.model import Notify
from tares.report.notify.message import Message
from tares.state.facts import Notified


def send(target: Notify, letters: list[tuple[Message, Notified]], root: Path, give_up_at: float) -> Iterator[Notified]:
    with connect("the webhook", target.endpoint, root, timeout=10, give_up_at=give_up_at) as http:
        http.request("POST", json={"events": msgspec.to_builtins([message for message, _ in letters])})
    yield from (receipt for _, receipt in letters)
