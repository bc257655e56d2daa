"""What GitHub Actions tells a job, and takes from it."""

import json
import os
from pathlib import Path
from typing import Any


def about_event(part: str) -> dict[str, Any]:
    """One object of the event that started the job, such as `repository`. Empty outside Actions."""
    event = Path(os.environ.get("GITHUB_EVENT_PATH", ""))
    return (json.loads(event.read_bytes()).get(part) or {}) if event.is_file() else {}


def add_to_summary(markdown: str) -> bool:
    """False outside Actions, where there is no job summary."""
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    if summary:
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(markdown + "\n")
    return bool(summary)
