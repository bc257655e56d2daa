"""What the commands that consult state share. History needs no catalog, so it works while that is broken."""

from collections.abc import Iterable
from datetime import datetime

import click
from click.core import ParameterSource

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


def present(now: datetime, store: Store) -> datetime:
    """When a command given by hand acts: never before the last tick, whose clock may be ahead of this machine's."""
    is_given = click.get_current_context().get_parameter_source("now") is not ParameterSource.DEFAULT
    return now if is_given else max(now, store.load().watched_until())


def selected(records: Iterable[Record], agent: str | None, entity: str | None) -> list[Record]:
    return [
        record
        for record in records
        if agent in (None, record.agent) and entity in (None, record.entity, f"{record.label}={record.entity}")
    ]
