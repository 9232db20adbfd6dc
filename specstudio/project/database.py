"""The SQLite file behind a project: JSON records, `.npy` blobs and a log."""

import io
import os
import re
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from specstudio.engine.arrays import Column
from specstudio.engine.errors import InputError
from specstudio.project.codec import ARRAY_REFERENCE, array_digest

FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"SPST")
# Large arrays go in parts, a transaction each, so that an edit made in the window never waits long.
_PART_BYTES = 2**21
_SCHEMA = f"""
    BEGIN;
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {FORMAT_VERSION};
    CREATE TABLE records (shelf TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (shelf, key));
    CREATE TABLE arrays (digest TEXT, part INTEGER, parts INTEGER, npy BLOB, PRIMARY KEY (digest, part));
    CREATE TABLE log (time TEXT, action TEXT, settings TEXT);
    COMMIT;
"""
_DAMAGED = "is damaged, or is not a specstudio project. It was left as it is: open a backup of it."
_CAUSES = {
    sqlite3.SQLITE_READONLY_DBMOVED: "has been moved or deleted. Use Save as: all your work is still here.",
    sqlite3.SQLITE_BUSY: "is open in another window. Close it there first.",
    sqlite3.SQLITE_FULL: "cannot grow, because the disk is full. Free some space; earlier work is safe.",
    sqlite3.SQLITE_READONLY: "is read-only, or its folder is. Copy it to a folder that you can write to.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened for writing. Check that its folder is not read-only.",
    sqlite3.SQLITE_IOERR: "could not be read or written. Is the disk full? Earlier work is safe.",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}

Records = Mapping[tuple[str, str], str | None]
"""JSON text by (shelf, key). None removes the record."""
LogRow = tuple[str, str, str]


class Database:
    """One connection, shared by all threads. It keeps other writers out for as long as it is open."""

    def __init__(self, path: Path | None, *, create: bool = False, snapshot: bool = False) -> None:
        """Open `path`, or nothing but memory. A snapshot is a scratch copy, so the file may be in use."""
        self.path = path
        self._lock = threading.RLock()
        self._open = ExitStack()
        self._second_lock = self._open.enter_context(ExitStack())
        if path and not create and not path.is_file():
            raise InputError(f"There is no project file {path}.")
        with self._explained():
            self._connection = self._open.enter_context(closing(_connect(None if snapshot else path)))
            try:
                if path and snapshot:
                    with closing(_connect(path)) as original:
                        original.backup(self._connection)
                elif create:
                    self._connection.executescript(_SCHEMA)
                self.version = self._checked_version()
                self._identity = path.stat() if path else None
                if path and not snapshot:
                    self._second_lock.enter_context(_locked_beside(path))
                self._connection.execute("PRAGMA busy_timeout = 0")
                # An open write transaction is the lock: other programs can still read.
                self._connection.execute("BEGIN IMMEDIATE")
                self._connection.execute("PRAGMA busy_timeout = 10000")
                # Writing now shows a read-only folder at once, and not at the first edit.
                self._connection.execute(f"PRAGMA user_version = {self.version}")
                self._connection.rollback()
                self._connection.execute("BEGIN IMMEDIATE")
            except BaseException:
                self._open.close()
                raise

    def _checked_version(self) -> int:
        def pragma(name: str) -> int | str:
            return self._connection.execute(f"PRAGMA {name}").fetchone()[0]

        if pragma("application_id") != _APPLICATION_ID:
            raise self.damaged()
        if (version := int(pragma("user_version"))) > FORMAT_VERSION:
            raise InputError(f"{self._name} was written by a newer specstudio. Upgrade to open it.")
        if pragma("quick_check(1)") != "ok":
            raise self.damaged()
        return version

    def is_at(self, path: Path) -> bool:
        """Whether that is the very file that is open, which may have been deleted or replaced since."""
        return self._identity is not None and path.exists() and os.path.samestat(path.stat(), self._identity)

    @property
    def _name(self) -> str:
        return self.path.name if self.path else "The project"

    def damaged(self) -> InputError:
        return InputError(f"{self._name} {_DAMAGED}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.DatabaseError as error:
                code = getattr(error, "sqlite_errorcode", 0)
                cause = _CAUSES.get(code) or _CAUSES.get(code & 0xFF, f"cannot be used: {error}")
                raise InputError(f"{self._name} {cause}") from error

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._explained():
            try:
                with self._connection:
                    yield self._connection
            finally:
                self._connection.execute("BEGIN IMMEDIATE")

    def _query(self, sql: str, *parameters: object) -> list[tuple]:
        with self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    def records(self) -> list[tuple[str, str, str]]:
        return self._query("SELECT shelf, key, value FROM records ORDER BY rowid")

    def log(self) -> list[LogRow]:
        return self._query("SELECT time, action, settings FROM log ORDER BY rowid")

    def write_arrays(self, arrays: Mapping[str, Column]) -> None:
        """Store arrays ahead of the records that refer to them. Alone, they change nothing."""
        pending: list[tuple[str, int, int, bytes]] = []

        def flush() -> None:
            with self._transaction() as connection:
                connection.executemany("INSERT OR REPLACE INTO arrays VALUES (?, ?, ?, ?)", pending)
            pending.clear()

        for digest, array in arrays.items():
            parts = [] if self._is_whole(digest) else _split(array)
            for number, part in enumerate(parts):
                blob = io.BytesIO()
                np.save(blob, part, allow_pickle=False)
                pending.append((digest, number, len(parts), blob.getvalue()))
                if sum(len(row[3]) for row in pending) > _PART_BYTES / 2:
                    flush()
        if pending:
            flush()

    def write(self, records: Records, log: Sequence[LogRow] = ()) -> None:
        """One transaction, after which the file is of the present format."""
        with self._transaction() as connection:
            if self.version != FORMAT_VERSION:
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            connection.executemany(
                "DELETE FROM records WHERE shelf = ? AND key = ?",
                [place for place, text in records.items() if text is None],
            )
            connection.executemany(
                # SQLite before 3.35 needs the conflict's columns named.
                "INSERT INTO records VALUES (?, ?, ?) "
                "ON CONFLICT (shelf, key) DO UPDATE SET value = excluded.value",
                [(*place, text) for place, text in records.items() if text is not None],
            )
            connection.executemany("INSERT INTO log VALUES (?, ?, ?)", log)
        self.version = FORMAT_VERSION

    def _is_whole(self, digest: str) -> bool:
        return bool(self._query("SELECT count(*) = max(parts) FROM arrays WHERE digest = ?", digest)[0][0])

    def array(self, digest: str) -> Column:
        if not self._is_whole(digest):
            raise self.damaged()
        [(count,)] = self._query("SELECT count(*) FROM arrays WHERE digest = ?", digest)
        blobs = (
            self._query("SELECT npy FROM arrays WHERE digest = ? AND part = ?", digest, number)[0][0]
            for number in range(count)
        )
        parts = [np.load(io.BytesIO(blob), allow_pickle=False) for blob in blobs]
        array = parts[0] if count == 1 else np.concatenate(parts, dtype=parts[0].dtype)
        if array_digest(array) != digest:
            raise self.damaged()
        return array

    def copy_to(self, path: Path) -> None:
        with self._explained(), closing(_connect(path)) as copy:
            # SQLite refuses to copy from inside a write transaction.
            self._connection.rollback()
            try:
                self._connection.backup(copy)
            finally:
                self._connection.execute("BEGIN IMMEDIATE")

    def drop_unused_arrays(self) -> None:
        used = {digest for *_, text in self.records() for digest in re.findall(ARRAY_REFERENCE, text)}
        unused = [row for row in self._query("SELECT DISTINCT digest FROM arrays") if row[0] not in used]
        with self._transaction() as connection:
            connection.executemany("DELETE FROM arrays WHERE digest = ?", unused)

    def unlock(self) -> None:
        """Let a copy take the place of a file that has been deleted."""
        self._second_lock.close()

    def close(self) -> None:
        with self._lock:
            self._open.close()


@contextmanager
def _locked_beside(path: Path) -> Iterator[None]:
    """A second lock, on a hidden file beside the project.

    POSIX drops a process's locks on a file when any part of it closes that file, as a file dialog does
    after a look at its type. Nothing has cause to look at this one.
    """
    lock = path.with_name(f".{path.name}.lock")
    with closing(sqlite3.connect(lock, timeout=0, isolation_level=None, check_same_thread=False)) as holder:
        holder.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        try:
            yield
        finally:
            holder.close()
            with suppress(OSError):
                lock.unlink()


def _connect(path: Path | None) -> sqlite3.Connection:
    # With no name, SQLite keeps a private database that spills to disk and vanishes on closing.
    connection = sqlite3.connect(path or "", isolation_level=None, check_same_thread=False)
    connection.execute("PRAGMA secure_delete = OFF")
    return connection


def _split(array: Column) -> list[Column]:
    if array.nbytes <= _PART_BYTES:
        return [array]
    return np.array_split(array, min(len(array), -(-array.nbytes // _PART_BYTES)))
