"""State in the artifacts of the tick workflow. The workflow uploads them; this finds the one to go on from."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from tares.core.errors import StateError, UsageError
from tares.core.github import GitHub
from tares.core.http import HttpError
from tares.core.time import DAY
from tares.state.merge import merge_state
from tares.state.store import Store

NAME = "tares-state"
KEPT = 3
_MOST_DELETED = 5
_LONGEST_LIMIT = 31 * DAY
"""No budget, cap or cooldown looks further back."""
_PULL_REQUEST_EVENTS = ("pull_request", "pull_request_target")


class _Origin(Struct):
    id: int
    head_branch: str | None = None


class _Artifact(Struct):
    id: int
    name: str
    created_at: datetime
    expired: bool = False
    workflow_run: _Origin | None = None


class _Listing(Struct):
    artifacts: list[_Artifact]


class _Run(Struct):
    path: str
    event: str
    head_branch: str | None


def pull_artifact(
    store: Store, workflow: str | None, now: datetime, warn: Callable[[str], None], *, prune: bool
) -> bool:
    """False when there is no state yet. `workflow` is a file's name; None is the one that is running."""
    workflow = workflow or os.environ.get("GITHUB_WORKFLOW_REF", "").partition("@")[0]
    if not workflow:
        raise UsageError("Outside GitHub Actions, name the workflow whose state to take: --workflow tares-tick.yml")
    try:
        with GitHub() as github:
            ours = _newest_first(github, Path(workflow).name)
            newest = next(ours, None)
            if newest is None:
                return False
            if newest.expired:
                _excuse_expiry(newest, now, warn)
                return False
            _absorb(github, newest, store, now)
            if prune:
                _prune(github, chain([newest], ours), warn)
            return True
    except (HttpError, zipfile.BadZipFile, zlib.error) as error:
        raise StateError(
            f"Could not fetch state from the artifact {NAME}: {error}. "
            "Going on without it would reset every cap and cooldown."
        ) from None


def _newest_first(github: GitHub, workflow: str) -> Iterator[_Artifact]:
    branch = github.default_branch()
    pages = github.pages("actions/artifacts", {"name": NAME}, _Listing)
    named = [artifact for page in pages for artifact in page.artifacts if artifact.name == NAME]
    for artifact in sorted(named, key=lambda each: (each.created_at, each.id), reverse=True):
        if artifact.workflow_run is None or artifact.workflow_run.head_branch not in (None, branch):
            continue
        # Any run can upload this name, and a fork's branch can be called what ours is.
        run: _Run = github.get(f"actions/runs/{artifact.workflow_run.id}").json(_Run)
        same_workflow = Path(run.path.partition("@")[0]).name == workflow
        if same_workflow and run.head_branch == branch and run.event not in _PULL_REQUEST_EVENTS:
            yield artifact


def _excuse_expiry(artifact: _Artifact, now: datetime, warn: Callable[[str], None]) -> None:
    expired = f"The newest state artifact, of {artifact.created_at:%Y-%m-%d}, has expired"
    if now - artifact.created_at < _LONGEST_LIMIT:
        raise StateError(
            f"{expired}, and going on without it would reset every cap and cooldown. "
            f"To start afresh, delete the expired {NAME} artifacts."
        )
    warn(f"{expired}. No cap or budget reaches back that far, so Tares starts afresh.")


def _absorb(github: GitHub, artifact: _Artifact, store: Store, now: datetime) -> None:
    with TemporaryDirectory(prefix="tares-state-") as scratch:
        archive, theirs = Path(scratch, "state.zip"), Path(scratch, "state")
        github.download(f"actions/artifacts/{artifact.id}/zip", archive)
        theirs.mkdir()
        with zipfile.ZipFile(archive) as files:
            files.extractall(theirs)
        with store.lock():
            merge_state(store.directory, theirs, now)


def _prune(github: GitHub, artifacts: Iterator[_Artifact], warn: Callable[[str], None]) -> None:
    """Each holds all of the state, and 144 a day would soon fill the account's storage."""
    try:
        for artifact in islice(artifacts, KEPT, KEPT + _MOST_DELETED):
            github.request("DELETE", f"actions/artifacts/{artifact.id}")
    except HttpError as error:
        warn(f"Could not delete older state artifacts, which takes `actions: write`: {error}")
