"""tares state pull, tares state push"""

from datetime import datetime

import click

from tares.cli.options import directory_option, json_option, now_option, project_root
from tares.cli.output import say, say_json, warn
from tares.core.errors import UsageError
from tares.state.store import Store
from tares.state.sync.branch import StateBranch

branch_option = click.option("--branch", default="tares-state", show_default=True, help="The branch on origin.")


@click.group("state")
@directory_option
def command() -> None:
    """Move state/ from and to a git branch or an artifact."""


@command.command()
@directory_option
@branch_option
@click.option("--prove-push", is_flag=True, help="Also push an empty commit, to fail now if state could not be saved.")
@click.option("--artifact", is_flag=True, help="Take the workflow's newest state artifact instead of the branch.")
@click.option("--workflow", metavar="FILE", help="With --artifact: whose artifact. Default: the running workflow.")
@click.option("--prune", is_flag=True, help="With --artifact: delete state artifacts older than the newest three.")
@now_option
@json_option
def pull(
    branch: str, prove_push: bool, artifact: bool, workflow: str | None, prune: bool, now: datetime, as_json: bool
) -> None:
    """Merge the saved state into state/.

    No state yet is fine. State that could not be fetched is an error: do not tick after it.
    """
    if prove_push if artifact else workflow or prune:
        raise UsageError("--prove-push is for a branch; --workflow and --prune go with --artifact.")
    root = project_root()
    store = Store(root / "state")
    if artifact:
        from tares.state.sync.artifact import pull_artifact

        found, place = pull_artifact(store, workflow, now, warn, prune=prune), "the workflow's artifacts"
    else:
        found, place = StateBranch(root, store, branch, now, warn).pull(prove_push=prove_push), f"the branch {branch}"
    if as_json:
        say_json({"found": found})
    else:
        say(f"Pulled state from {place}." if found else f"No state yet in {place}: starting fresh.")


@command.command()
@directory_option
@branch_option
@click.option("--artifact", is_flag=True, hidden=True)
@now_option
@json_option
def push(branch: str, artifact: bool, now: datetime, as_json: bool) -> None:
    """Merge state/ with the branch and push the union. The working branch and its index are not touched."""
    if artifact:
        raise UsageError("Only a workflow step can upload an artifact; `tares init --state artifact` writes that step.")
    root = project_root()
    pushed = StateBranch(root, Store(root / "state"), branch, now, warn).push()
    if as_json:
        say_json({"pushed": pushed})
    else:
        say(f"Saved state to the branch {branch}." if pushed else f"Nothing new to save to the branch {branch}.")
