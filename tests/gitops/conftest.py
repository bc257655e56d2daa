import os

import pytest

from tests.gitops.shop import Remote
from tests.support.github_writes import WritableGitHub
from tests.support.http_server import HttpServer


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr("tares.core.http.FIRST_WAIT", 0)
    monkeypatch.setattr("tares.report.notify.issues.PAUSE_SECONDS", 0)
    monkeypatch.setattr("tares.state.sync.branch.PAUSE_SECONDS", 0)


@pytest.fixture(autouse=True)
def plain_git(monkeypatch):
    """Git as on a fresh runner: nobody has told it who they are."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def github(monkeypatch):
    with WritableGitHub() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def hook(monkeypatch):
    """Takes Slack messages, webhooks and heartbeats."""
    with HttpServer() as server:
        for method in ("GET", "POST"):
            server.route(method, ".*", lambda _: "ok")
        monkeypatch.setenv("HOOK_URL", f"{server.url}/services/T000/B000/dummyHookSecret")
        yield server


@pytest.fixture
def remote(tmp_path):
    return Remote(tmp_path)
