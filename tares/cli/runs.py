from datetime import datetime

import click

from tares.cli.history import agent_option, entity_option, open_history, selected, since_option
from tares.cli.options import directory_option, json_option
from tares.cli.output import say, say_json
from tares.report.listing import runs_table
from tares.state.history import all_runs


@click.command("runs")
@agent_option
@entity_option
@since_option
@directory_option
@json_option
def command(agent: str | None, entity: str | None, since: datetime | None, as_json: bool) -> None:
    """List runs, oldest first."""
    runs = selected(all_runs(*open_history(), since), agent, entity)
    if as_json:
        say_json(runs)
    else:
        say(runs_table(runs))
