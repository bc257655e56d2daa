"""Files, then YAML, then the schema, then the cross-checks. Nothing here runs a command or opens a connection."""

import os
from pathlib import Path

from msgspec import Struct, structs

from tares.catalog.draft import DAILY_CAP_VARIABLE, Draft
from tares.catalog.files import read_files
from tares.catalog.model import Catalog
from tares.catalog.nodes import Mapping
from tares.catalog.parsing import Parser
from tares.catalog.problems import CatalogError, Location, Problem
from tares.catalog.schema import check_document


class Inspection(Struct, frozen=True):
    draft: Draft
    problems: list[Problem]
    """In file and line order."""

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    def catalog(self) -> Catalog:
        if self.errors:
            raise CatalogError(self.errors)
        return structs.replace(self.draft.catalog, warnings=tuple(map(str, self.problems)))


def load_catalog(root: Path) -> Catalog:
    """Raises a UsageError that lists every problem."""
    return inspect_catalog(root).catalog()


def inspect_catalog(root: Path, files: dict[str, bytes] | None = None) -> Inspection:
    """`files` stands in for the ones on disk."""
    problems: list[Problem] = []
    files = read_files(root, problems) if files is None else files
    parser, documents = Parser(problems), []
    for name, content in files.items():
        for document in parser.documents(name, content) or ():
            if isinstance(document, Mapping):
                problems += check_document(document)
                documents.append(document)
            elif document is not None:
                fix = "start it with a section, such as 'sources:' or 'agents:'"
                problems.append(Problem(Location(name), f"a catalog file is a mapping of sections; {fix}"))
    draft = Draft(root, documents, os.environ.get(DAILY_CAP_VARIABLE, "").strip())
    return Inspection(draft, sorted({*problems, *draft.problems}))
