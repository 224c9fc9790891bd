"""DuckDB, kept to local files and to memory."""

from typing import Any


def connect() -> Any:
    import duckdb

    database = duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False, "temp_directory": ""}
    )
    database.execute("set enable_progress_bar = false")
    return database


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
