"""The static site, rendered from state alone."""

from datetime import datetime
from pathlib import Path

from tares.state.ledger import Ledger
from tares.state.store import Store


def render_site(store: Store, ledger: Ledger, site: Path, now: datetime, *, replayed: bool = False) -> Path:
    """Write every page as of the ledger's last tick, and return the Overview. No tick follows a `replayed` one."""
    # Not at the top: a tick with nothing to render should not pay for Jinja.
    from tares.report.site.folder import publish
    from tares.report.site.pages import files

    publish(site, files(store, ledger, now, replayed=replayed))
    return site / "index.html"
