from datetime import datetime, timedelta

import click

from tares.catalog.model import Mute
from tares.catalog.secrets import masker_for
from tares.cli.history import present
from tares.cli.options import DURATION, PAIR, directory_option, json_option, now_option
from tares.cli.output import say, say_json
from tares.cli.project import open_catalog
from tares.cli.results import require_label
from tares.core.errors import UsageError
from tares.core.time import rfc3339
from tares.state.facts import Muted
from tares.state.outline import masked_mute
from tares.state.store import Store


@click.command("mute")
@click.argument("pairs", metavar="LABEL=VALUE...", nargs=-1, required=True, type=PAIR)
@click.option("--for", "length", required=True, type=DURATION, help="How long, such as 2h. 0s ends a mute.")
@click.option("--reason", default="", help="Shown on the site.")
@directory_option
@now_option
@json_option
def command(pairs: tuple[tuple[str, str], ...], length: timedelta, reason: str, now: datetime, as_json: bool) -> None:
    """Silence an entity for a while. The mute is kept in state, so it needs no pull request."""
    catalog = open_catalog()
    for label, _ in pairs:
        require_label(label, catalog.sources.values())
    if len(dict(pairs)) < len(set(pairs)):
        raise UsageError("a mute takes one value for each label; run `tares mute` once for each value")
    store = Store(catalog.root / "state")
    now = present(now, store)
    with store.journal(now, "mute") as journal:
        # Whoever mutes something wants to hear no more of it, so the mute reaches back over what is still unwatched.
        unwatched = min((min(cursor.until, now) for cursor in journal.ledger.cursors.values()), default=None)
        mute = Mute(match=dict(pairs), start=unwatched if length else now, until=now + length, reason=reason)
        mute = masked_mute(mute, masker_for(catalog))
        journal.record(Muted(mute=mute))
    what = " ".join(f"{label}={value}" for label, value in mute.match.items())
    if as_json:
        say_json(mute)
    else:
        say(f"Muted {what} until {rfc3339(now + length)}." if length else f"Ended any `tares mute` of {what}.")
