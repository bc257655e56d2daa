"""The facts on disk, day by day: sealed in the archive, still in the journal, or, after a merge or a kill, both."""

import gzip
import os
import shutil
import zlib
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from tares.state.facts import AnyFact, SourceRead, TickStarted
from tares.state.files import damaged, write_atomically
from tares.state.journal import decode_facts, encode_facts, read_journal

_SEALED = ".jsonl.gz"


class Days:
    def __init__(self, directory: Path) -> None:
        self.journal = directory / "journal"
        self.archive = directory / "archive"

    def sealed(self) -> dict[str, int]:
        """Each sealed day, oldest first, with its file's size."""
        files = (entry for entry in _entries(self.archive) if entry.name.endswith(_SEALED))
        return {entry.name.removesuffix(_SEALED): entry.stat().st_size for entry in files}

    def unsealed(self) -> list[str]:
        return [entry.name for entry in _entries(self.journal) if entry.is_dir()]

    def sealed_path(self, day: str) -> Path:
        return self.archive / f"{day}{_SEALED}"

    def facts(self, day: str) -> list[AnyFact]:
        """In order, and each once."""
        paths = [self.sealed_path(day)] if self.sealed_path(day).exists() else []
        paths += [Path(entry) for entry in _entries(self.journal / day) if entry.name.endswith(".jsonl")]
        found = {fact.id: fact for path in paths for fact in _read(path)}
        return [found[name] for name in sorted(found)]

    def write_sealed(self, day: str, facts: Iterable[AnyFact]) -> None:
        # The archive is kept for good, and so may hold no log line.
        kept = (replace(f, status=replace(f.status, example=None)) if isinstance(f, SourceRead) else f for f in facts)
        write_atomically(self.sealed_path(day), gzip.compress(encode_facts(kept), mtime=0))

    def drop_journal(self, day: str) -> None:
        shutil.rmtree(self.journal / day)


def _entries(directory: Path) -> list[os.DirEntry[str]]:
    if not directory.is_dir():
        return []
    return sorted((e for e in os.scandir(directory) if not e.name.startswith(".")), key=lambda entry: entry.name)


def _read(path: Path) -> list[AnyFact]:
    try:
        if not path.name.endswith(_SEALED):
            facts = read_journal(path)
        elif not (facts := decode_facts(gzip.decompress(path.read_bytes()), path)):
            raise damaged(path, "it is empty")
    except (OSError, EOFError, zlib.error) as error:
        raise damaged(path, error) from None
    if facts and not isinstance(facts[0], TickStarted):
        raise damaged(path, "its beginning is missing")
    return facts
