"""tares comment"""

from pathlib import Path

import click

from tares.cli.options import directory_option
from tares.cli.output import say, warn
from tares.core.actions import add_to_summary
from tares.core.errors import TaresError
from tares.review.comment import post, review_text


@click.command("comment")
@directory_option
@click.argument("files", nargs=-1, required=True, type=click.Path(dir_okay=False, path_type=Path))
def command(files: tuple[Path, ...]) -> None:
    """Put FILES in the job summary and in the pull request's one Tares comment.

    A .md file goes in as it is, any other as the output of the command that it is named after. Not being allowed to
    comment is no error.
    """
    text = review_text(files)
    if not add_to_summary(text):
        say(text)
    try:
        post(text)
    except TaresError as error:
        warn(f"No comment was posted: {error}")
