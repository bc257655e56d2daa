"""DuckDB, set up so that it neither downloads anything nor spills into the checkout."""

import atexit
import shutil
import tempfile
import threading

import duckdb

_lock = threading.Lock()
_database: duckdb.DuckDBPyConnection | None = None


def cursor() -> duckdb.DuckDBPyConnection:
    """A connection for one thread to the process's in-memory database. Opening a database costs far more."""
    global _database
    with _lock:
        if _database is None:
            spill = tempfile.mkdtemp(prefix="tares-spill-")
            atexit.register(shutil.rmtree, spill, ignore_errors=True)
            _database = duckdb.connect(
                config={
                    "autoinstall_known_extensions": False,
                    "autoload_known_extensions": False,
                    "temp_directory": spill,
                    "memory_limit": "1400MB",
                    "preserve_insertion_order": False,  # Loads faster; a query that needs an order asks for it.
                }
            )
            _database.execute("SET GLOBAL TimeZone = 'UTC'")
        return _database.cursor()


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
