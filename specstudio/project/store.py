"""A project: typed records on named shelves, each edit stored as it is made and undoable."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from json import JSONDecodeError
from pathlib import Path
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from specstudio.engine.arrays import Column
from specstudio.engine.errors import InputError
from specstudio.io.atomic import whole_file
from specstudio.project.codec import decode, encode, fingerprint, layout_of, typed
from specstudio.project.database import FORMAT_VERSION, Database, LogRow, Records

T = TypeVar("T")

PROJECT_SUFFIX = ".specstudio"
UNDO_STEPS = 2000
CACHE_MARK = "cache "


@dataclass(frozen=True)
class Shelf(Generic[T]):
    """A named place for what the user gave and decided, and for models, relation sets and results.

    Its name and its records are part of the file format. So they hold only records declared for the
    purpose, settings (by the names of their options), and classes given a form by `codec.stored_as`.
    """

    name: str
    kind: type[T]

    @property
    def stamp(self) -> str:
        """Stands before the JSON of each of its records."""
        return ""


@dataclass(frozen=True)
class Cache(Shelf[T]):
    """A place for what can be computed again, in any classes. Once those change, it reads as empty."""

    revision: int = 0
    """Raise it when the same classes come to hold other numbers."""

    @cached_property
    def stamp(self) -> str:
        return f"{CACHE_MARK}{fingerprint(self.revision, layout_of(self.kind))} "


class OldRecords:
    """A project of an earlier format as it was, in plain dicts, lists and arrays, while it is migrated."""

    def __init__(self, project: "Project") -> None:
        self._project = project
        self._texts = {shelf: dict(texts) for shelf, texts in project._texts.items()}

    def read(self, shelf: str) -> dict[str, Any]:
        """A shelf's records by key, whatever has become of them since."""
        return {key: decode(text, self._project._array) for key, text in self._texts.get(shelf, {}).items()}

    def take(self, shelf: str) -> dict[str, Any]:
        """Likewise, and take them out of the project."""
        self._project._apply({(shelf, key): None for key in self._texts.get(shelf, {})}, {})
        return self.read(shelf)


@dataclass(frozen=True)
class _Step:
    description: str
    before: Records
    after: Records


class Edit:
    """The changes of one edit, which take effect together when its `with` block ends."""

    def __init__(self) -> None:
        self.records: dict[tuple[str, str], str | None] = {}
        self.values: dict[tuple[str, str], object] = {}
        self.arrays: dict[str, Column] = {}
        self.log_rows: list[LogRow] = []

    def put(self, shelf: Shelf[T], value: T, key: str = "") -> None:
        """Store a value, which must not be changed afterwards. A shelf of one record needs no key."""
        text, arrays = encode(value)
        self.records[shelf.name, key] = shelf.stamp + text
        self.values[shelf.name, key] = value
        self.arrays.update(arrays)

    def delete(self, shelf: Shelf[Any], key: str = "") -> None:
        self.records[shelf.name, key] = None
        self.values.pop((shelf.name, key), None)

    def log(self, action: str, *settings: object) -> None:
        """Record that something was run, and with which settings. Undo leaves the log alone."""
        self.log_rows.append((datetime.now(UTC).isoformat(" ", "seconds"), action, encode(settings)[0]))


class Project:
    """Safe to use from several threads. Listeners are called on the thread that made the change."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.RLock()
        self._texts: dict[str, dict[str, str]] = defaultdict(dict)
        for shelf, key, text in database.records():
            self._texts[shelf][key] = text
        self._decoded: dict[tuple[str, str], tuple[str, Any]] = {}
        self._derived: dict[Callable[..., Any], tuple[tuple[int, ...], Any]] = {}
        self._revisions: dict[str, int] = defaultdict(int)
        self._arrays: WeakValueDictionary[str, Column] = WeakValueDictionary()
        self._done: deque[_Step] = deque(maxlen=UNDO_STEPS)
        self._undone: list[_Step] = []
        self.listeners: list[Callable[[frozenset[str]], None]] = []
        if database.version != FORMAT_VERSION:
            try:
                self._migrate()
            except BaseException:
                database.close()
                raise

    def _migrate(self) -> None:
        """The steps edit the project in memory. One transaction then changes the file, or leaves it whole."""
        from specstudio.project.migration import migrate

        before = {(shelf, key): None for shelf, texts in self._texts.items() for key in texts}
        try:
            migrate(OldRecords(self), self)
        except (ExceptionGroup, JSONDecodeError) as error:
            raise self._database.damaged() from error
        after = {(shelf, key): text for shelf, texts in self._texts.items() for key, text in texts.items()}
        self._database.write(before | after)
        self.forget_history()

    @classmethod
    def create(cls, path: Path | None = None) -> "Project":
        """A new project file, or without a path a scratch project that vanishes on closing."""
        if path is None:
            return cls(Database(None, create=True))
        with whole_file(path) as scratch:
            Database(scratch, create=True).close()
        return cls.open(path)

    @classmethod
    def open(cls, path: Path, *, snapshot: bool = False) -> "Project":
        """With `snapshot`, work on a scratch copy: the file is not changed, and may be open elsewhere."""
        return cls(Database(path.resolve(), snapshot=snapshot))

    @property
    def path(self) -> Path | None:
        return self._database.path

    def is_stored(self) -> bool:
        """False if its file has been deleted, moved or replaced. `continue_in` then saves all of it."""
        return self.path is not None and self._database.is_at(self.path)

    def is_empty(self) -> bool:
        return not any(self._texts.values())

    def keys(self, shelf: Shelf[Any]) -> list[str]:
        return [key for key, text in list(self._texts[shelf.name].items()) if text.startswith(shelf.stamp)]

    def get(self, shelf: Shelf[T], key: str = "") -> T | None:
        """The record, read from the file on first use. Ask for a large one in a job."""
        text = self._texts[shelf.name].get(key)
        if text is None or not text.startswith(shelf.stamp):
            return None
        cached = self._decoded.get((shelf.name, key))
        if cached is None or cached[0] is not text:
            try:
                cached = text, typed(decode(text.removeprefix(shelf.stamp), self._array), shelf.kind)
            except (ExceptionGroup, ValueError, KeyError) as error:
                if isinstance(shelf, Cache):
                    return None
                raise self._database.damaged() from error
            self._decoded[shelf.name, key] = cached
        return cached[1]

    def setup(self, shelf: Shelf[T]) -> T:
        """The one record of a shelf of settings or, until there is one, their defaults."""
        return self.get(shelf) or shelf.kind()

    def items(self, shelf: Shelf[T]) -> dict[str, T]:
        return {key: value for key in self.keys(shelf) if (value := self.get(shelf, key)) is not None}

    def revision(self, *shelves: Shelf[Any]) -> tuple[int, ...]:
        """Differs from an earlier answer if any of the shelves has been edited since."""
        return tuple(self._revisions[shelf.name] for shelf in shelves)

    def derived(self, compute: "Callable[[Project], T]", *shelves: Shelf[Any]) -> T:
        """`compute(project)`, remembered until one of the shelves changes."""
        revision = self.revision(*shelves)
        cached = self._derived.get(compute)
        if cached is None or cached[0] != revision:
            cached = self._derived[compute] = revision, compute(self)
        return cached[1]

    def _array(self, digest: str) -> Column:
        array = self._arrays.get(digest)
        if array is None:
            array = self._arrays[digest] = self._database.array(digest)
        return array

    @contextmanager
    def edit(self, description: str, *, undoable: bool = True) -> Iterator[Edit]:
        """One transaction and one step of undo. `description` completes "Undo ..."."""
        edit = Edit()
        yield edit
        self._database.write_arrays(edit.arrays)
        with self._lock:
            before = {(shelf, key): self._texts[shelf].get(key) for shelf, key in edit.records}
            if self._database.version == FORMAT_VERSION:
                self._database.write(edit.records, edit.log_rows)
            self._arrays.update(edit.arrays)
            self._apply(edit.records, edit.values)
            if undoable and before != edit.records:
                self._done.append(_Step(description, before, edit.records))
                self._undone.clear()
        self._announce(edit.records)

    def put(self, description: str, shelf: Shelf[T], value: T | None, key: str = "") -> None:
        """An edit of one record. None removes it."""
        with self.edit(description) as edit:
            edit.delete(shelf, key) if value is None else edit.put(shelf, value, key)

    def _apply(self, records: Records, values: Mapping[tuple[str, str], object]) -> None:
        for (shelf, key), text in records.items():
            self._decoded.pop((shelf, key), None)
            if text is None:
                self._texts[shelf].pop(key, None)
                continue
            if (shelf, key) in values:
                self._decoded[shelf, key] = text, values[shelf, key]
            self._texts[shelf][key] = text
        for shelf, _ in records:
            self._revisions[shelf] += 1

    def _announce(self, records: Records) -> None:
        for listener in list(self.listeners):
            listener(frozenset(shelf for shelf, _ in records))

    @property
    def undo_description(self) -> str | None:
        return self._done[-1].description if self._done else None

    @property
    def redo_description(self) -> str | None:
        return self._undone[-1].description if self._undone else None

    def undo(self) -> None:
        self._step_through(self._done, self._undone, lambda step: step.before)

    def redo(self) -> None:
        self._step_through(self._undone, self._done, lambda step: step.after)

    def forget_history(self) -> None:
        self._done.clear()
        self._undone.clear()

    def _step_through(
        self,
        source: deque[_Step] | list[_Step],
        target: deque[_Step] | list[_Step],
        state: Callable[[_Step], Records],
    ) -> None:
        with self._lock:
            if not source:
                return
            records = state(source[-1])
            self._database.write(records)
            self._apply(records, {})
            target.append(source.pop())
        self._announce(records)

    def log(self) -> list[LogRow]:
        """(time, action, settings as JSON), oldest first."""
        return self._database.log()

    def continue_in(self, path: Path) -> None:
        """Copy the project to `path` and carry on there. The old file stays as it is now."""
        if self._database.is_at(path):
            return
        if path.resolve() == self.path:
            self._database.unlock()
        if path.exists():
            # Replacing a project that another window holds would lose that window's edits.
            Database(path).close()
        with self._lock:
            with whole_file(path) as scratch:
                self._database.copy_to(scratch)
            old, self._database = self._database, Database(path.resolve())
            old.close()
        self._announce({})

    def close(self) -> None:
        self.listeners.clear()
        with self._lock:
            # Tidying is optional: a full disk must not keep the project from closing.
            with suppress(InputError):
                self._database.drop_unused_arrays()
            self._database.close()

    def __enter__(self) -> "Project":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
