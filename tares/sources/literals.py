"""Takes the literals out of what databases log: they are the customers' data."""

import re

DIALECTS = ("postgres", "mysql")
NUMBER = r"\b(?:0x[0-9a-fA-F]+|[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)\b"
STATEMENT = r"(?:duration: [0-9.]+ ms\s+)?(?:statement|(?:execute|parse|bind) [^:\n]{1,200}|plan):"
"""How PostgreSQL introduces a query."""

_ESCAPED = r"'(?:[^'\\]++|\\.|'')*+'?"
# Narrower than a quoted name may be, since a plan in JSON puts the whole query in double quotes.
_NAME = r'''"(?:[\w$.-]|\b'\b| (?![0-9-])){1,63}"'''
_COMMENT = r"(?P<comment>/\*.*?(?:\*/|\Z)|--[^\n]*)"
_SQL = {
    "postgres": re.compile(
        rf"""(?P<kept>{_NAME}|\((?:cost|actual time)=[\w .=]*\)|\$[0-9]+)|{_COMMENT}|(?P<number>{NUMBER})"""
        rf"|\b[eE]{_ESCAPED}|'(?:[^']++|'')*+'?|(?P<tag>\$\w{{0,63}}\$).*?(?:(?P=tag)|\Z)",
        re.DOTALL,
    ),
    "mysql": re.compile(
        rf"""(?P<kept>`[^`\n]{{0,64}}`)|{_COMMENT}|(?P<number>{NUMBER})|{_ESCAPED}|"(?:[^"\\]++|\\.|"")*+"?""",
        re.DOTALL,
    ),
}
# The ways in which PostgreSQL's own sentences quote data.
_PROSE = re.compile(
    r"""(?s)(?<=\)=)\(.*\)|(?<=row contains )\(.*|(?<=: )".*|(?<=JSON data, line ).*|(?<!\w)'(?:[^']++|'')*+'?"""
    r"""|(?:(?<=value )|(?<=Token )|(?<=^))".*"|(?<=at or near )"(?![A-Za-z_(),;*]+").*\""""
)
_SECTION = re.compile(r"\b((?:DETAIL|HINT|CONTEXT|STATEMENT|QUERY):  )")
_BEFORE_SQL = re.compile(
    rf"(?:^|:  ){STATEMENT}|^(?=\t|#011)|SQL (?:statement|expression) \""
    r"|Process [0-9]+: |was running: |[Pp]arameters: |prepare: "
)


def without_literals(message: str, dialect: str) -> str:
    if dialect == "mysql":
        return _sql(message, dialect)
    pieces = ["", *_SECTION.split(message)]
    return "".join(
        heading + (_sql(text, dialect) if heading.startswith(("STATEMENT", "QUERY")) else _prose(text))
        for heading, text in zip(pieces[::2], pieces[1::2], strict=True)
    )


def _prose(text: str) -> str:
    sql = _BEFORE_SQL.search(text)
    end = sql.end() if sql else len(text)
    said = _PROSE.sub(lambda found: "(?)" if found[0][0] == "(" else "?", text[:end])
    ending = "\n" if text.endswith("\n") else ""
    return (said + _sql(text[end:], "postgres")).removesuffix(ending) + ending


def _sql(text: str, dialect: str) -> str:
    def hidden(found: re.Match[str]) -> str:
        return found["kept"] or ("" if found["comment"] else "?" if found["number"] else "'?'")

    return _SQL[dialect].sub(hidden, text)
