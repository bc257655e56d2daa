import json

import pytest

from tests.support.github_server import GitHubServer
from tests.support.project import stamp


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("tares.core.http.FIRST_WAIT", 0)


@pytest.fixture
def github(monkeypatch):
    with GitHubServer() as github:
        for name, value in github.environment.items():
            monkeypatch.setenv(name, value)
        yield github


@pytest.fixture
def source(project):
    return lambda **settings: Source(project, settings)


class Source:
    """A catalog of one source, watched by the rules when it is given a key field."""

    def __init__(self, project, settings):
        self.project = project
        self.catalog = {"sources": [{"name": "logs", **settings}]}
        project.catalog(self.catalog)

    def watch(self, key_field, condition=None):
        trigger = {"name": "watch", "sources": ["logs"], "key_field": key_field}
        trigger["condition"] = condition or {"every": "10m"}
        self.project.catalog(
            {**self.catalog, "triggers": [trigger], "agents": [{"name": "triage", "trigger": "watch"}]}
        )
        return self.project

    def _ask(self, start, end, exit_code):
        times = ["--from", stamp(start), "--to", stamp(end), "--now", stamp(end)]
        return self.project.cli("events", "logs", *times, exit_code=exit_code)

    def events(self, start="10:00", end="10:10"):
        return [json.loads(line) for line in self._ask(start, end, 0).stdout.splitlines()]

    def failure(self, start="10:00", end="10:10"):
        result = self._ask(start, end, 1)
        assert not result.stdout
        return result.stderr
