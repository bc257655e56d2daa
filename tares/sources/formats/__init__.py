"""The log formats, and how a file's is recognised."""

from tares.sources.formats import json_lines
from tares.sources.formats.layout import Head, Layout


def layout_for(head: Head) -> Layout:
    return Layout("json", json_lines.parse)
