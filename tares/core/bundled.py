"""Where the schemas and the example catalog are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def bundled(name: str) -> Path:
    """A wheel carries them inside the package; a checkout has them beside it."""
    packaged = _PACKAGE / "_bundled" / name
    return packaged if packaged.exists() else _PACKAGE.parent / name
