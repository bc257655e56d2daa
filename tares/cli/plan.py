"""tares plan"""

from datetime import datetime

import click

from tares.cli.options import TIME, directory_option, json_option, now_option
from tares.cli.output import say, say_json
from tares.cli.project import open_catalog
from tares.core.errors import UsageError
from tares.review.plan import document, make_plan
from tares.review.plan.wording import describe


@click.command("plan")
@click.option("--base", required=True, metavar="REF", help="The git revision to compare with, such as origin/main.")
@click.option("--markdown", is_flag=True, help="Print GitHub Markdown, for a pull request's comment.")
@click.option("--from", "start", type=TIME, help="Where the backtest starts. Default: up to 150 ticks before its end.")
@click.option("--to", "end", type=TIME, help="Where the backtest ends. Default: with the logs.")
@directory_option
@json_option
@now_option
def command(
    base: str, markdown: bool, start: datetime | None, end: datetime | None, as_json: bool, now: datetime
) -> None:
    """Say what the catalog's changes since a git revision do: risks, meaning, cost, and a backtest.

    Calls no model, runs none of the catalog's commands and contacts none of its addresses.
    """
    if markdown and as_json:
        raise UsageError("choose one of --markdown and --json")
    if start and end and start >= end:
        raise UsageError("--from must be before --to")
    plan = make_plan(open_catalog(), base, now, start, end)
    if as_json:
        say_json(plan)
    else:
        say((document.as_markdown if markdown else document.as_text)(describe(plan)))
