"""Why a run failed: its first failed job and step, and the telling part of that job's log."""

from datetime import datetime
from pathlib import Path

from msgspec import Struct

from tares.core.github import GitHub
from tares.core.http import HttpError
from tares.sources.connectors.github.excerpt import error_excerpt
from tares.sources.connectors.github.run_list import Run
from tares.sources.connectors.github.scope import FAILURES

_LOG_TAIL = 8 * 2**20


class Failure(Struct):
    job: str | None = None
    step: str | None = None
    excerpt: str | None = None


class _Step(Struct):
    name: str
    conclusion: str | None = None
    started_at: datetime | None = None


class _Job(Struct):
    id: int
    name: str
    conclusion: str | None = None
    run_attempt: int | None = None
    completed_at: datetime | None = None
    steps: list[_Step] | None = None


class _Page(Struct):
    jobs: list[_Job]


def explain(github: GitHub, run: Run, scratch: Path) -> Failure:
    """Logs expire before runs do. A failure is reported whether or not it can be explained."""
    failure = Failure()
    try:
        if job := _failed_job(github, run):
            step = next((step for step in job.steps or () if step.conclusion in _stops(job)), None)
            failure = Failure(job.name, step.name if step else None)
            log = _log(github, job, scratch / f"job-{run.id}-{run.run_attempt}.log")
            failure.excerpt = error_excerpt(log, step.started_at if step else None)
    except HttpError as error:
        failure.excerpt = f"Its log could not be read: {error}"
    return failure


def _stops(job: _Job) -> set[str]:
    """The step that a time-out interrupts counts as cancelled."""
    return FAILURES if job.conclusion == "failure" else {*FAILURES, "cancelled"}


def _failed_job(github: GitHub, run: Run) -> _Job | None:
    pages = github.pages(f"actions/runs/{run.id}/jobs", {"filter": "all"}, _Page)
    jobs = [job for page in pages for job in page.jobs if job.run_attempt in (None, run.run_attempt)]
    failed = [job for job in jobs if job.conclusion in FAILURES] or [j for j in jobs if j.conclusion == "cancelled"]
    return min(failed, key=lambda job: job.completed_at or run.updated_at, default=None)


def _log(github: GitHub, job: _Job, path: Path) -> str:
    github.download(f"actions/jobs/{job.id}/logs", path)
    with path.open("rb") as file:
        if file.seek(max(path.stat().st_size - _LOG_TAIL, 0)):
            file.readline()
        return file.read().decode("utf-8-sig", errors="replace")
