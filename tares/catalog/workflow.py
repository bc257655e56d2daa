"""What the project's scheduled GitHub workflow gives the tick, and how often it runs."""

from pathlib import Path

from msgspec import Struct

from tares.catalog.problems import Location

FOLDER = ".github/workflows"


class TickWorkflow(Struct, frozen=True, kw_only=True):
    location: Location
    """Where the tick step's `env` is, or would go."""
    variables: frozenset[str]
    crons: tuple[str, ...]
    self_hosted: bool

    def passes(self, variable: str) -> bool:
        return variable in self.variables


def tick_workflows(root: Path) -> list[TickWorkflow]:
    return []
