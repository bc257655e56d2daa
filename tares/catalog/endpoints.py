"""Turns the names of environment variables in a catalog into what a request or a child process needs."""

from __future__ import annotations

import base64
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from tares.catalog.model import Endpoint
from tares.core.errors import TaresError

if TYPE_CHECKING:
    from tares.core.http import Http

# Without these no program finds its binaries, its own settings or a place to write.
BASIC_VARIABLES = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "SYSTEMROOT")


class MissingVariableError(TaresError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is not set; export it, or pass that secret under the workflow's `env`")


def secret(name: str) -> str:
    """Empty counts as missing: that is how Actions passes a secret that was never added."""
    value = os.environ.get(name, "").strip()
    if not value:
        raise MissingVariableError(name)
    return value


def url_of(endpoint: Endpoint) -> str | None:
    return secret(endpoint.url_env) if endpoint.url_env else endpoint.url


def headers_of(endpoint: Endpoint) -> dict[str, str]:
    headers = endpoint.headers | {header: secret(name) for header, name in endpoint.headers_env.items()}
    if endpoint.token_env:
        headers["Authorization"] = f"Bearer {secret(endpoint.token_env)}"
    elif endpoint.username_env or endpoint.password_env:
        pair = ":".join(secret(name) if name else "" for name in (endpoint.username_env, endpoint.password_env))
        headers["Authorization"] = f"Basic {base64.b64encode(os.fsencode(pair)).decode()}"
    return headers


def ca_file_of(endpoint: Endpoint, root: Path) -> Path | None:
    return root / endpoint.ca_file if endpoint.ca_file else None


def connect(
    service: str, endpoint: Endpoint, root: Path, *, timeout: float = 30.0, give_up_at: float | None = None
) -> Http:
    """A client for the endpoint. `service` is what its errors call it."""
    from tares.core.http import Http

    url, headers = url_of(endpoint) or "", headers_of(endpoint)
    return Http(service, url, headers, ca_file=ca_file_of(endpoint, root), timeout=timeout, give_up_at=give_up_at)


def child_environment(names: Iterable[str]) -> dict[str, str]:
    """The variables named, which must be set, and the few that any program needs."""
    basics = {name: os.environ[name] for name in BASIC_VARIABLES if name in os.environ}
    return basics | {name: secret(name) for name in names}
