from datetime import datetime

import click

from tares.cli.history import agent_option, entity_option, open_history, selected, since_option
from tares.cli.options import directory_option, json_option
from tares.cli.output import say, say_json
from tares.report.listing import findings_table
from tares.state.history import all_findings, with_evidence


@click.command("findings")
@agent_option
@entity_option
@since_option
@directory_option
@json_option
def command(agent: str | None, entity: str | None, since: datetime | None, as_json: bool) -> None:
    """List findings, oldest first."""
    store, ledger = open_history()
    findings = selected(all_findings(store, ledger, since), agent, entity)
    if as_json:
        say_json([with_evidence(store, finding) for finding in findings])
    else:
        say(findings_table(findings))
