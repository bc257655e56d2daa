from datetime import datetime, timedelta

import click

from tares.catalog.model import Mute
from tares.catalog.secrets import masker_for
from tares.cli.options import DURATION, PAIR, directory_option, json_option, now_option
from tares.cli.output import say, say_json
from tares.cli.project import open_catalog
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
    known = {label.name for source in catalog.sources.values() for label in source.labels}
    known |= {trigger.key_field for trigger in catalog.triggers.values()}
    for label, _ in pairs:
        if label not in known:
            raise UsageError(f"no source has the label {label!r}; choose from: {', '.join(sorted(known))}")
    mute = masked_mute(Mute(match=dict(pairs), start=now, until=now + length, reason=reason), masker_for(catalog))
    with Store(catalog.root / "state").journal(now, "mute") as journal:
        journal.record(Muted(mute=mute))
    what = " ".join(f"{label}={value}" for label, value in mute.match.items())
    if as_json:
        say_json(mute)
    else:
        say(f"Muted {what} until {rfc3339(now + length)}." if length else f"Ended any `tares mute` of {what}.")
