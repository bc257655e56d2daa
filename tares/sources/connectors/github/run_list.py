"""Finds the runs that may have ended in a window. GitHub lists them only by when they were created."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice

from msgspec import Struct

from tares.core.errors import SourceError
from tares.core.github import PAGE
from tares.core.time import EPOCH, SECOND, rfc3339
from tares.sources.connectors.github.scope import LONGEST_RUN, USUAL_RUN, Scope, User

_LISTING_CAP = 1000
_OLDER_PAGES = 5
_WORTH_FINDING = ({"status": "failure"}, {"event": "push"}, {"event": "workflow_dispatch"})


class _Repository(Struct):
    full_name: str | None = None


class Run(Struct):
    id: int
    updated_at: datetime
    name: str | None = None
    path: str | None = None
    workflow_id: int | None = None
    display_title: str | None = None
    event: str | None = None
    status: str | None = None
    conclusion: str | None = None
    head_branch: str | None = None
    head_sha: str = ""
    repository: _Repository | None = None
    head_repository: _Repository | None = None
    run_attempt: int = 1
    run_started_at: datetime | None = None
    actor: User | None = None
    html_url: str | None = None


class _Page(Struct):
    total_count: int
    workflow_runs: list[Run]


def list_runs(scope: Scope) -> dict[int, Run]:
    """The latest attempt of each, by id."""
    start, end = (moment.replace(microsecond=0) for moment in (scope.window.start, scope.window.end))
    recent, oldest = max(start - USUAL_RUN, EPOCH), max(start - LONGEST_RUN, EPOCH)
    named = scope.named_branches
    filters = [{"branch": branch} for branch in named] if len(named) == len(scope.branches) else [{}]
    listings = (chain(_older(scope, each, oldest, recent), _all(scope, each, recent, end)) for each in filters)
    return {run.id: run for listing in listings for run in listing}


def _pages(scope: Scope, filters: dict[str, str], first: datetime, last: datetime) -> Iterator[_Page]:
    params = {**filters, "created": f"{rfc3339(first)}..{rfc3339(last)}", "exclude_pull_requests": "true"}
    return scope.github.pages("actions/runs", params, _Page)


def _all(scope: Scope, filters: dict[str, str], first: datetime, last: datetime) -> Iterator[Run]:
    pages = _pages(scope, filters, first, last)
    page = next(pages)
    if page.total_count < _LISTING_CAP:
        yield from (run for each in chain([page], pages) for run in each.workflow_runs)
    elif first == last:
        raise SourceError(f"GitHub lists only {_LISTING_CAP:,} of the runs created at {rfc3339(first)}")
    else:
        middle = (first + (last - first) / 2).replace(microsecond=0)
        yield from _all(scope, filters, first, middle)
        yield from _all(scope, filters, middle + SECOND, last)


def _older(scope: Scope, filters: dict[str, str], first: datetime, last: datetime) -> Iterator[Run]:
    """Late approvals and re-runs. A month of a ten-minute schedule alone would be 43 pages on every tick."""
    pages = _pages(scope, filters, first, last)
    page = next(pages)
    if page.total_count > _OLDER_PAGES * PAGE:
        narrowed = (islice(_pages(scope, filters | each, first, last), _OLDER_PAGES) for each in _WORTH_FINDING)
        pages = chain.from_iterable(narrowed)
    return (run for each in chain([page], pages) for run in each.workflow_runs)
