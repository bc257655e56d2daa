import json

import pytest

from tests.support.project import stamp


@pytest.fixture
def events(project):
    return events_reader(project)


def events_reader(project):
    """Saves a log, declares it with only the given settings, and returns what `tares events` prints."""

    def read(content, *, name="app.log", now="12:00", **settings):
        if content is not None:
            path = project.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        project.catalog({"sources": [{"name": "app", "type": "file", "path": name, **settings}]})
        result = project.cli("events", "app", "--now", stamp(now), exit_code=None)
        read.exit_code, read.stderr = result.exit_code, result.stderr
        return [json.loads(line) for line in result.stdout.split("\n") if line]

    return read
