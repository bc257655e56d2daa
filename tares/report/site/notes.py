"""A model's Markdown as HTML. Its words may come from a stranger's log line, so it gets no link, image or markup."""

from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_ALLOWED = ["backticks", "blockquote", "code", "emphasis", "escape", "fence", "heading", "list", "newline", "table"]


def note_html(note: str) -> Markup:
    return Markup(_parser().render(note))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # A site without findings does not need it.

    parser = MarkdownIt("zero", {"breaks": True}).enable(_ALLOWED)
    # A note's headings must not outrank those of the page around it.
    parser.add_render_rule("heading_open", lambda *_: '<p class="heading">')
    parser.add_render_rule("heading_close", lambda *_: "</p>\n")
    return parser
