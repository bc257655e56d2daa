"""Where each page lives, from the site's root. Notifications link here, so these never change."""

import hashlib
import re

_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}")


def incident_page(incident_id: str) -> str:
    return f"incidents/{slug(incident_id)}.html"


def incident_url(site_url: str | None, incident_id: str) -> str | None:
    """None when the site is not published anywhere."""
    return f"{site_url.rstrip('/')}/{incident_page(incident_id)}" if site_url else None


def run_page(run_id: str) -> str:
    return f"runs/{slug(run_id)}.html"


def agent_page(name: str) -> str:
    return f"agents/{slug(name)}.html"


def slug(name: str) -> str:
    """The name itself when it is plain, else a digest of it, so that no name can steer a path."""
    return name if _PLAIN.fullmatch(name) else "_" + hashlib.sha256(ascii(name).encode()).hexdigest()[:16]
