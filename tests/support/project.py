"""A project folder that tests fill with a catalog and logs, and drive through the command line."""

import json
import subprocess
import sys
import textwrap
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from tares.cli.main import main

REPOSITORY = Path(__file__).parents[2]
DAY = datetime(2027, 1, 2, tzinfo=UTC)


def at(clock):
    """'10:05' or '10:05:30' on the tests' day; a datetime stays as it is."""
    if isinstance(clock, datetime):
        return clock
    hours, minutes, seconds = map(int, [*clock.split(":"), "0"][:3])
    return DAY + timedelta(hours=hours, minutes=minutes, seconds=seconds)


def stamp(clock):
    return at(clock).isoformat().replace("+00:00", "Z")


def shared_data(name):
    path = REPOSITORY.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the public data set {name} is not in ../shared/data")
    return path


class Project:
    def __init__(self, root):
        self.root = root

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def catalog(self, content, name="main.yaml"):
        """YAML text, or a dict."""
        return self.write(f"catalog/{name}", content if isinstance(content, str) else yaml.safe_dump(content))

    def append(self, name, events):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(event) + "\n" for event in events)

    def log(self, start, end, per_minute, *, file="logs/web.jsonl", level="info", message="request served", **fields):
        """Evenly spaced events."""
        start, step = at(start), timedelta(minutes=1) / per_minute
        times = (start + step * n for n in range(round((at(end) - start) / step)))
        self.append(file, ({"ts": stamp(time), "level": level, "message": message, **fields} for time in times))

    def cli(self, *args, exit_code=0):
        """Run a command in this process. An `exit_code` of None accepts any."""
        result = CliRunner().invoke(main, ["-C", str(self.root), *map(str, args)], catch_exceptions=False)
        assert exit_code in (None, result.exit_code), f"exit {result.exit_code}\n{result.output}"
        return result

    def json(self, *args, exit_code=0):
        return json.loads(self.cli(*args, "--json", exit_code=exit_code).stdout)

    def tick(self, clock, *args, exit_code=0):
        return self.json("tick", "--now", stamp(clock), *args, exit_code=exit_code)

    def command_line(self, *args):
        return [sys.executable, "-m", "tares", "-C", str(self.root), *map(str, args)]

    def process(self, *args, **options):
        """Run a command as a process of its own."""
        return subprocess.run(self.command_line(*args), capture_output=True, text=True, timeout=120, **options)
