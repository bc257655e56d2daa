import pytest

from tests.support.github_writes import WritableGitHub
from tests.support.http_server import HttpServer


@pytest.fixture
def hook(monkeypatch):
    with HttpServer() as server:
        server.route("POST", ".*", lambda _request: "ok")
        monkeypatch.setenv("HOOK_URL", f"{server.url}/services/zqleakT0aB1cD2eF3gH4iJ5zqleak")
        yield server


@pytest.fixture
def github(monkeypatch):
    with WritableGitHub() as server:
        monkeypatch.setenv("GITHUB_API_URL", server.url)
        monkeypatch.setenv("GITHUB_TOKEN", server.token)
        yield server
