"""A ping after each good tick, so that something outside notices when the ticks stop."""

import time

from tares.catalog.endpoints import connect
from tares.catalog.model import Catalog
from tares.core.errors import TaresError
from tares.core.masking import Masker

_SECONDS = 10


def ping(catalog: Catalog, masker: Masker) -> list[str]:
    """Returns a warning if the ping did not arrive."""
    if catalog.heartbeat is None:
        return []
    try:
        with connect("the heartbeat", catalog.heartbeat, catalog.root, give_up_at=time.monotonic() + _SECONDS) as http:
            http.get()
    except TaresError as error:
        return [masker.mask(f"could not ping the heartbeat: {error}")]
    return []
