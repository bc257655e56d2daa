"""Connectors fetch a window's events from elsewhere into files, which are then read like any local log."""

import importlib

from tares.catalog.model import Source
from tares.sources.connector import Connector


def connector_for(source: Source) -> Connector | None:
    """None for local files. Each connector is imported only when a source uses it."""
    if source.type == "file" and not any(path.startswith("s3://") for path in source.path):
        return None
    module = "s3" if source.type == "file" else source.type
    connector: Connector = importlib.import_module(f"{__name__}.{module}").CONNECTOR
    return connector
