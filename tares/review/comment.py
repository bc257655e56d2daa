"""The review of a pull request: one comment, kept up to date."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from tares.core.actions import about_event
from tares.core.errors import TaresError
from tares.core.github import GitHub
from tares.core.text import clip
from tares.report.markdown import LONGEST_COMMENT, code, fenced

_MARKER = "<!-- tares-review -->"
_LONGEST_OUTPUT = 15_000


class _Author(Struct):
    type: str = ""


class _Comment(Struct):
    id: int
    body: str | None = None
    user: _Author | None = None


def review_text(files: Sequence[Path]) -> str:
    """A file that is missing or empty is a step that was skipped or had nothing to say."""
    sections = []
    for path in filter(Path.is_file, files):
        if text := path.read_text(encoding="utf-8", errors="replace").strip():
            output = f"### {code(f'tares {path.stem}')}\n\n{fenced(clip(text, _LONGEST_OUTPUT))}"
            sections.append(text if path.suffix == ".md" else output)
    return "\n\n".join(sections) or "The review stopped before it had anything to say; see the job's log."


def post(text: str) -> None:
    """Raises TaresError where it may not, as on a fork's pull request."""
    if len(text) > LONGEST_COMMENT:
        text = f"This review is cut short; the job summary has all of it.\n\n{clip(text, LONGEST_COMMENT)}"
    comment, thread = {"body": f"{_MARKER}\n{text}"}, f"issues/{_pull_request()}/comments"
    with GitHub() as github:
        earlier = (each for page in github.pages(thread, shape=list[_Comment]) for each in page)
        if ours := next(filter(_is_ours, earlier), None):
            github.request("PATCH", f"issues/comments/{ours.id}", json=comment)
        else:
            github.request("POST", thread, json=comment)


def _pull_request() -> int:
    pull_request = about_event("pull_request")
    if not pull_request:
        raise TaresError("this is not a workflow run for a pull request")
    return int(pull_request["number"])


def _is_ours(comment: _Comment) -> bool:
    """Anyone can copy the marker, and could then rewrite a review that was put in their comment."""
    return (comment.body or "").startswith(_MARKER) and not (comment.user and comment.user.type == "User")
