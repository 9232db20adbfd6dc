"""The rows finished so far, on disk beside the output."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from specstudio.engine.errors import InputError
from specstudio.project.batch.work import Row


class Journal:
    """Rows by key. A key is a digest of a task and of the work, so no other rows can match."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._lock = connection, threading.Lock()
        self.earlier = {key for (key,) in connection.execute("SELECT key FROM chunks")}
        """The keys that an earlier run left."""

    def __getitem__(self, key: str) -> list[Row]:
        with self._lock:
            [(text,)] = self._connection.execute("SELECT rows FROM chunks WHERE key = ?", (key,))
        return json.loads(text)

    def __setitem__(self, key: str, rows: list[Row]) -> None:
        text = json.dumps(rows, default=lambda number: number.item())
        with self._lock:
            self._connection.execute("INSERT OR REPLACE INTO chunks VALUES (?, ?)", (key, text))

    def clear(self) -> None:
        self._connection.execute("DELETE FROM chunks")


def journal_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.partial")


@contextmanager
def open_journal(output: Path | None) -> Iterator[Journal]:
    """The journal is deleted when the block succeeds, or ends with it empty. Without an output, it is
    a temporary one."""
    path = None if output is None else journal_path(output)
    spent = False
    try:
        with closing(
            sqlite3.connect(path or "", timeout=0, isolation_level=None, check_same_thread=False)
        ) as connection:
            # The exclusive lock keeps a second run out, and lets the write-ahead log work on network disks.
            connection.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS chunks (key TEXT PRIMARY KEY, rows TEXT)"
            )
            try:
                yield Journal(connection)
                spent = True
            finally:
                spent = spent or connection.execute("SELECT 1 FROM chunks LIMIT 1").fetchone() is None
    except sqlite3.Error as error:
        if error.sqlite_errorname == "SQLITE_BUSY":
            raise InputError(
                f"Another run is writing {output}. Wait for it, or choose another name."
            ) from error
        damaged = error.sqlite_errorname in ("SQLITE_NOTADB", "SQLITE_CORRUPT")
        advice = "Delete it to start again." if damaged else "Check that the folder is writable and has room."
        raise InputError(f"Cannot keep results in {path or 'a temporary file'}: {error}. {advice}") from error
    finally:
        if spent and path is not None:
            path.unlink(missing_ok=True)
