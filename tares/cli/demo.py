import shlex
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tares.catalog.load import load_catalog
from tares.catalog.model import Catalog
from tares.cli.options import directory_option, json_option, now_option, project_root
from tares.cli.output import say, say_json, warn
from tares.cli.progress import replay_with_progress
from tares.core.errors import TaresError
from tares.core.time import MINUTE, Window, floor_to, rfc3339
from tares.report.account import findings_account
from tares.report.site import render_site
from tares.review.example import copy_example
from tares.review.offline import offline
from tares.review.replay import log_span
from tares.state.store import Store


@click.command("demo")
@click.argument("folder", metavar="[DIR]", default="tares-demo", type=click.Path(file_okay=False, path_type=Path))
@directory_option
@now_option
@json_option
def command(folder: Path, now: datetime, as_json: bool) -> None:
    """Copy the example into DIR (default: tares-demo), replay its logs and build the Overview.

    Needs no key and no network, and overwrites none of your files.
    """
    root = project_root() / folder
    copy_example(root)
    store = Store(root / "state")
    if any(store.directory.glob("*")):
        warn(f"The demo has been replayed here before. To replay it afresh, remove {store.directory}.")
    else:
        _replay(offline(load_catalog(root)).catalog, store)
    ledger = store.load()
    index = render_site(store, ledger, root / "site", now, replayed=True)
    if as_json:
        say_json({"directory": str(root), "site": str(index), "findings": list(ledger.findings.values())})
        return
    say("A shop's nginx, PostgreSQL and deploy logs were replayed on rules, with no model. Found:\n")
    say(findings_account(ledger))
    say(f"\nOverview: {index}\n\nNext, in {shlex.quote(str(root))}:")
    say(f"  tares findings\n  tares summary watch-shop --now {rfc3339(ledger.now)}\n  tares eval")
    say("catalog/README.md tells what really happened, and catalog/shop.yaml how to switch to a model.")


def _replay(catalog: Catalog, store: Store) -> None:
    """State appears whole or not at all, so a demo that was interrupted can simply be run again."""
    with TemporaryDirectory(prefix=".replay-", dir=catalog.root) as scratch:
        draft = Store(Path(scratch) / "state")
        span = log_span(catalog)
        reports = replay_with_progress(catalog, draft, Window(span.start, floor_to(span.end, MINUTE)))
        if problems := dict.fromkeys(problem for report in reports for problem in report.problems):
            raise TaresError("\n".join(problems))
        draft.directory.replace(store.directory)
