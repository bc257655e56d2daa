"""The project as it stood at a git revision, read without touching the working tree."""

import os
import posixpath
from pathlib import Path

from tares.catalog import files, workflow
from tares.catalog.load import inspect_catalog
from tares.catalog.model import Catalog
from tares.catalog.presets import PROVIDERS
from tares.core.errors import UsageError
from tares.core.git import GitError, git

_LINK = "120000"
_LINKS_FOLLOWED = 8


class Revision:
    def __init__(self, root: Path, ref: str) -> None:
        self._root, self._ref = root, ref
        try:
            self.commit = git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        except GitError as error:
            unknown = f"git knows no revision {ref!r} here; check its name, or `git fetch` it into a shallow clone"
            no_git = f"`tares plan` needs the project to be in a git repository: {error}"
            raise UsageError(unknown if error.status == 1 else no_git) from None

    def catalog(self) -> tuple[Catalog, list[str]]:
        """With a note when there was none that a tick could have run."""
        contents = self._yaml_files(files.FOLDER)
        inspection = inspect_catalog(self._root, contents)
        if contents and not inspection.errors:
            return inspection.catalog(), []
        why = f"an invalid catalog ({inspection.errors[0]})" if contents else "no catalog"
        return Catalog(root=self._root, providers=PROVIDERS), [f"{self._ref} has {why}, so everything counts as new."]

    def workflow(self) -> workflow.TickWorkflow | None:
        return workflow.tick_workflow(self._yaml_files(workflow.FOLDER))

    def differs(self, name: str) -> bool:
        """Whether this names a file that the revision holds, and that has been edited since."""
        old = self._read(name)
        try:
            return old is not None and old.splitlines() != files.read_file(self._root, self._root / name).splitlines()
        except (OSError, ValueError):
            return True

    def _yaml_files(self, folder: str) -> dict[str, bytes]:
        listing = git(self._root, "ls-tree", "-z", "--name-only", self.commit, f"{folder}/")
        names = sorted(name for name in listing.split("\0") if files.is_yaml(posixpath.basename(name)))
        return {name: content for name in names if (content := self._read(name)) is not None}

    def _read(self, name: str, links: int = _LINKS_FOLLOWED) -> bytes | None:
        name = posixpath.normpath(name)
        if not name.isprintable() or name.startswith(("/", "..")) or name == "." or not links:
            return None
        entry = git(self._root, "--literal-pathspecs", "ls-tree", "--long", self.commit, "--", name).split()
        if entry[1:2] != ["blob"]:
            return None
        mode, _, blob, size = entry[:4]
        content = git(self._root, "cat-file", "blob", blob)
        if mode == _LINK:
            return self._read(posixpath.join(posixpath.dirname(name), content), links - 1)
        return os.fsencode(content).ljust(int(size), b"\n")  # git() drops the last line break.
