"""The project that a command works on."""

from tares.catalog.load import load_catalog
from tares.catalog.model import Catalog
from tares.cli.options import project_root
from tares.cli.output import warn


def open_catalog() -> Catalog:
    catalog = load_catalog(project_root())
    for warning in catalog.warnings:
        warn(warning)
    return catalog
