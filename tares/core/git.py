"""Running git."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from tares.core.errors import TaresError
from tares.core.masking import Masker
from tares.core.text import one_line

_SECONDS = 90


class GitError(TaresError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """None when git did not get as far as exiting."""


def git(directory: Path, *args: str, env: Mapping[str, str] | None = None) -> str:
    """Its output without the last line break. It never waits for a password: nobody is there to type one."""
    environment = {**os.environ, "GIT_TERMINAL_PROMPT": "0", **(env or {})}
    try:
        done = subprocess.run(
            ["git", *args], cwd=directory, env=environment, input=b"", capture_output=True, timeout=_SECONDS
        )
    except FileNotFoundError:
        raise GitError("git is not installed") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git {args[0]} did not finish within {_SECONDS} seconds") from None
    if done.returncode:
        raise GitError(one_line(Masker().mask(done.stderr.decode(errors="replace")), 600), done.returncode)
    return os.fsdecode(done.stdout).removesuffix("\n")
