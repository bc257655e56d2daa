"""Everything printed goes through here, so that no log line can steer a terminal or the Actions runner."""

import click

from tares.core.text import inert, inert_json


def say(text: str = "") -> None:
    """A result, on stdout."""
    click.echo(inert(text))


def warn(text: str) -> None:
    """Progress, a warning or an error, on stderr."""
    click.echo(inert(text), err=True)


def say_json(value: object, *, indent: int = 2) -> None:
    """An `indent` of 0 gives one line."""
    from msgspec import json

    click.echo(inert_json(json.format(json.encode(value), indent=indent).decode()))
