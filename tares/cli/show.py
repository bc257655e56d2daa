import click
import msgspec

from tares.cli.history import open_history
from tares.cli.options import directory_option, json_option
from tares.cli.output import say, say_json
from tares.core.errors import UsageError
from tares.core.time import parse_time
from tares.report.listing import describe_finding, describe_run, findings_table
from tares.state.history import all_findings, all_runs, with_evidence
from tares.state.ids import day_of


@click.command("show")
@click.argument("identifier", metavar="ID")
@directory_option
@json_option
def command(identifier: str, as_json: bool) -> None:
    """Show one run (r-...), finding (f-...) or incident (i-...)."""
    store, ledger = open_history()
    unknown = UsageError(f"nothing in state has the id {identifier!r}; `tares runs` and `tares findings` list the ids")
    try:
        since = parse_time(day_of(identifier) or "")
    except ValueError:
        raise unknown from None
    related = (f for f in all_findings(store, ledger, since) if identifier in (f.id, f.run, f.incident))
    findings = [with_evidence(store, finding) for finding in related]
    runs = all_runs(store, ledger, since) if identifier.startswith("r") else []
    incident = ledger.incidents.get(identifier) or next((i for i in ledger.past_incidents if i.id == identifier), None)
    shown: object
    if run := next((run for run in runs if run.id == identifier), None):
        steps = store.transcript(run.id)
        shown = {**msgspec.structs.asdict(run), "findings": findings, "transcript": steps}
        text = describe_run(run, findings, steps)
    elif incident:
        shown = {**msgspec.structs.asdict(incident), "findings": findings}
        text = f"{incident.label}={incident.entity} ({'closed' if incident.closed else 'open'}): {incident.headline}"
        text += f"\n\n{findings_table(findings)}"
    elif findings:
        shown, text = findings[0], describe_finding(findings[0])
    else:
        raise unknown
    if as_json:
        say_json(shown)
    else:
        say(text)
