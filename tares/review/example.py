"""Puts the bundled example into a folder. It only ever adds files."""

import shutil
from pathlib import Path

from tares.core.bundled import bundled
from tares.core.errors import UsageError

_MARKER = ".tares-demo"


def copy_example(root: Path) -> None:
    """Files that an earlier demo left are kept as they are now: they may have been edited."""
    taken = [name for name in ("catalog", "state", "site") if (root / name).is_file() or any((root / name).glob("*"))]
    if taken and not (root / _MARKER).exists():
        raise UsageError(f"{root / taken[0]} already exists, and the demo overwrites nothing; name another folder")
    try:
        root.mkdir(parents=True, exist_ok=True)
        (root / _MARKER).write_text("`tares demo` made catalog/, schema/, state/ and site/ here.\n")
        for name in ("catalog", "schema"):
            for original in bundled(name).rglob("*.*"):
                copy = root / name / original.relative_to(bundled(name))
                if not (copy.exists() or copy.is_symlink()):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(original, copy)
    except OSError as error:
        raise UsageError(f"cannot write {error.filename or root}: {error.strerror}; name another folder") from None
