from datetime import UTC, datetime, timedelta

import pytest

from tests.gitops.shop import CATALOG
from tests.support.github_server import Answer
from tests.support.project import Project, stamp


@pytest.fixture
def upload(github, tmp_path, monkeypatch):
    """Uploads a state that knows of nothing but a mute of the service."""
    monkeypatch.setenv("GITHUB_WORKFLOW_REF", "acme/shop/.github/workflows/tares-tick.yml@refs/heads/main")

    def upload(service, **about):
        other = Project(tmp_path / service)
        other.catalog(CATALOG)
        other.cli("mute", f"service={service}", "--for", "1h")
        github.upload("tares-state", other.root / "state", **about)

    return upload


def journal(project):
    return "".join(path.read_text() for path in project.root.glob("state/journal/*/*"))


def test_no_artifact_yet_starts_fresh(project, upload):
    assert project.json("state", "pull", "--artifact") == {"found": False}


def test_only_this_workflow_on_the_default_branch_is_trusted(project, upload):
    upload("older")
    upload("newest-of-ours")
    upload("feature", branch="try-something")
    upload("fork", event="pull_request")
    upload("stranger", workflow="build.yml")

    project.cli("state", "pull", "--artifact")

    assert journal(project).count('"service"') == journal(project).count("newest-of-ours") == 1


@pytest.mark.parametrize(
    ("path", "answer"),
    [("artifacts$", Answer(500)), ("artifacts$", Answer(404)), ("zip", Answer(410)), ("signed", Answer(200, "PK"))],
)
def test_an_artifact_that_cannot_be_fetched_is_an_error(project, github, upload, path, answer):
    upload("checkout")
    github.fail(answer, path=path, times=9)

    assert "Could not fetch state" in project.cli("state", "pull", "--artifact", exit_code=1).stderr


@pytest.mark.parametrize(("days", "exit_code"), [(2, 1), (90, 0)])
def test_expired_state_stops_the_tick_for_as_long_as_a_budget_could_depend_on_it(project, upload, days, exit_code):
    upload("checkout", expired=True, created_at=stamp(datetime.now(UTC) - timedelta(days=days)))

    assert "has expired" in project.cli("state", "pull", "--artifact", exit_code=exit_code).stderr


def test_pruning_keeps_the_newest_three_and_what_is_not_ours(project, github, upload):
    upload("stranger", workflow="build.yml")
    for service in "abcde":
        upload(service)
    ids = [artifact["id"] for artifact in github.artifacts]

    project.cli("state", "pull", "--artifact", "--prune")

    assert [artifact["id"] for artifact in github.artifacts] == [ids[0], *ids[-3:]]
