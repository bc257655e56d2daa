"""Where the workflows install Tares from: a git address and a commit, never a package index."""

import json
import re
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from tares.core.errors import UsageError
from tares.core.git import GitError, git

_SHORTHAND = re.compile(r"[A-Za-z0-9][\w-]*/[\w.-]+(@.+)?")
_SCP_STYLE = re.compile(r"([\w.-]+@[\w.-]+):(?!//)/?(.+)")
_ADDRESS = re.compile(r"(?P<url>(?:https?|ssh|git|file)://[^/\s]*/[\w./~%+-]+?)/?(?:@(?P<ref>\w[\w./+-]*))?")
_PASSWORD = re.compile(r"(?<=://)[^/]*@")
_ON_GITHUB = re.compile(r"\w+://(?:git@)?github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_SHORT_COMMIT = re.compile(r"[0-9a-f]{7,39}")


class Install(Struct, frozen=True, kw_only=True):
    """With neither `spec` nor `action`, the workflows read the address from a repository variable."""

    spec: str | None = None
    """`git+URL@REF`."""
    action: str | None = None
    """What a step can `use`; without it the workflow clones `spec` first."""
    caution: str | None = None


def install_from(given: str) -> Install:
    """From a git address with an optional `@ref`, from `owner/name@ref` on GitHub, or from a checkout's folder."""
    text = given.strip().removeprefix("tares-runner @ ").removeprefix("git+")
    if (Path(text) / "action.yml").is_file() and (found := _of_checkout(Path(text).resolve())):
        return found
    if _SHORTHAND.fullmatch(text) and not text.endswith((".whl", ".tar.gz")):
        text = f"https://github.com/{text}"
    elif scp := _SCP_STYLE.fullmatch(text):
        text = f"ssh://{scp[1]}/{scp[2]}"
    elif text.startswith("/"):
        text = f"file://{text}"
    address = _ADDRESS.fullmatch(text)
    if address is None or text.endswith((".whl", ".tar.gz")):
        raise UsageError(
            "--from takes a git address and a commit, such as git+https://HOST/OWNER/NAME@COMMIT. "
            "The workflows need the repository's lock file, which no wheel or package index has."
        )
    # An address that Tares was installed from may carry a token, which must not be written into a workflow.
    url = _PASSWORD.sub("", address["url"]) if text.startswith("http") else address["url"]
    ref = address["ref"] or "HEAD"
    on_github = _ON_GITHUB.fullmatch(url)
    usable = on_github and ref != "HEAD" and not _SHORT_COMMIT.fullmatch(ref)
    action = f"{on_github[1]}@{ref}" if on_github and usable else None
    return Install(spec=f"git+{url}@{ref}", action=action, caution=_caution(url, ref, cloned=action is None))


def own_install() -> Install:
    """The very Tares that is running, as its installer recorded it."""
    record = json.loads(distribution("tares-runner").read_text("direct_url.json") or "{}")
    if "vcs_info" in record:
        return install_from(f"{record['url']}@{record['vcs_info']['commit_id']}")
    if "dir_info" in record and (found := _of_checkout(Path(unquote(urlsplit(record["url"]).path)))):
        return found
    return Install(
        caution="This Tares was not installed from git, so the workflows do not know where to get it. Set the "
        "repository variable TARES_FROM to git+URL@COMMIT, or delete them and run `tares init --from git+URL@COMMIT`."
    )


def _of_checkout(folder: Path) -> Install | None:
    if not (folder / ".git").exists():
        return None
    try:
        commit = git(folder, "rev-parse", "HEAD")
        published = git(folder, "for-each-ref", "--contains", commit, "refs/remotes/origin")
        # A commit that was never pushed exists only here.
        url = git(folder, "remote", "get-url", "origin") if published else folder.as_uri()
    except GitError:
        return None
    return install_from(f"{(folder / url).resolve().as_uri() if url.startswith(('.', '/')) else url}@{commit}")


def _caution(url: str, ref: str, *, cloned: bool) -> str | None:
    again = "delete the workflows and run `tares init --from git+https://HOST/OWNER/NAME@COMMIT`"
    if url.startswith("file:"):
        return f"The workflows install Tares from {url}, which only this machine can reach. For other runners, {again}."
    if cloned and url.startswith("ssh:"):
        return f"The workflows clone {url}, for which the runner needs an SSH key. If it has none, {again}."
    if not (_COMMIT.fullmatch(ref) or _SHORT_COMMIT.fullmatch(ref)):
        return f"The workflows will run whatever {ref} points to, with your secrets. To pin a commit, {again}."
    return None
