"""Reads a rendered site the way a browser without JavaScript would."""

from html.parser import HTMLParser

from tests.support.project import stamp

HOSTILE = (
    "../../x <script>window.owned=1</script><img src=http://127.0.0.1:9/a.png onerror=window.owned=1> '\"></title>"
    " [click](javascript:window.owned=1) ![i](http://127.0.0.1:9/b.png) <javascript:window.owned=1> {{ 7*7 }}"
    " `<b onclick=x>` @someone #12 | \u202e\x1b[31m\n::error::x\n\n<iframe src=//127.0.0.1:9>\n\n" + "w" * 300
)
_VOID = {"meta", "link", "path", "line"}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self._words, self._open = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    @property
    def text(self):
        """What is not hidden, with single spaces."""
        return " ".join("".join(self._words).split())

    def having(self, kind):
        return [attributes for _, attributes in self.tags if kind in attributes.get("class", "").split()]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag not in _VOID:
            self._open.append("hidden" in dict(attributes))
        if tag in ("dd", "dt", "td", "li", "p", "div"):
            self._words.append(" ")

    def handle_endtag(self, tag):
        if tag not in _VOID:
            self._open.pop()

    def handle_data(self, data):
        if not any(self._open):
            self._words.append(data)


def report(project, clock):
    """Renders the site and returns its Overview."""
    project.cli("report", "--now", stamp(clock))
    return page(project, "index.html")


def page(project, address):
    return Page(project.root / "site" / address)


def page_about(project, history, entity):
    incident = history.store.load().latest_incident(None, "service", entity)
    return page(project, f"incidents/{incident.id}.html")


def in_order(text, *parts):
    position = 0
    for part in parts:
        assert part in text[position:], f"{part!r} is not in {text[position:]!r}"
        position = text.index(part, position) + len(part)
    return True
