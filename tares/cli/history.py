"""What the history commands share. They need state alone, so they work while the catalog is broken."""

from collections.abc import Iterable

import click

from tares.cli.options import TIME, project_root
from tares.state.history import Record
from tares.state.ledger import Ledger
from tares.state.store import Store

agent_option = click.option("--agent", help="Only this agent's.")
entity_option = click.option("--entity", help="Only those about this entity, such as checkout.")
since_option = click.option("--since", type=TIME, help="Only from this time on.")


def open_history() -> tuple[Store, Ledger]:
    store = Store(project_root() / "state")
    return store, store.load()


def selected(records: Iterable[Record], agent: str | None, entity: str | None) -> list[Record]:
    return [
        record
        for record in records
        if agent in (None, record.agent) and entity in (None, record.entity, f"{record.label}={record.entity}")
    ]
