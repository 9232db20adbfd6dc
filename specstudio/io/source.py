"""The bytes of an input file, compressed or not, and one wording for a file that cannot be read."""

import bz2
import gzip
import io
import lzma
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from specstudio.engine.errors import InputError
from specstudio.engine.progress import Cancelled
from specstudio.io.limits import MAX_TEXT_BYTES, MAX_UNPACKED_BYTES, check_limit

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_START_BYTES = 2880
"""One FITS block, which is enough to tell any format."""
_CHUNK_BYTES = 1 << 22
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh91AY": bz2.open, b"\xfd7zXZ": lzma.open}
_BEST_COMPRESSION = 1032
"""The most that deflate can achieve."""


class InputFile:
    """Reads parts of a file on demand. It keeps nothing open, so threads can share it."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError("It is a folder, not a file." if path.is_dir() else "There is no such file.")
        if (path.resolve() if path.is_symlink() else path).suffix.lower() == ".specstudio":
            # Closing any handle on the open project would drop SQLite's lock on it.
            raise InputError("It is a project. Open it with File > Open project.")
        self.path = path
        self._unpacked: bytes | None = None
        self._stamp = file_stamp(path)
        self.size = self._stamp[0]
        if not self.size:
            raise InputError("The file is empty.")
        self.start = self.read(0, min(self.size, _START_BYTES))
        if self.start.startswith(b"\x1f\x9d"):
            raise InputError("It is packed with compress (.Z). Unpack it with gunzip first.")
        if opener := next(
            (opener for magic, opener in _OPENERS.items() if self.start.startswith(magic)), None
        ):
            # The size in gzip's trailer allows a quick refusal.
            stated = (
                int.from_bytes(self.read(max(self.size - 4, 0), 4), "little") if opener is gzip.open else 0
            )
            self.hold(_unpack(opener(path), stated if stated <= self.size * _BEST_COMPRESSION else 0))

    def hold(self, unpacked: bytes) -> None:
        """From now on, these are its bytes."""
        self._unpacked, self.size, self.start = unpacked, len(unpacked), unpacked[:_START_BYTES]

    @property
    def is_fits(self) -> bool:
        return self.start.startswith(b"SIMPLE  =")

    def read(self, offset: int, count: int) -> bytes:
        with self.opened_at(offset, count) as file:
            return file.read(count)

    def opened_at(self, offset: int, count: int) -> BinaryIO:
        """A file of the caller's own, at an offset from which `count` bytes can be read."""
        if offset + count > self.size:
            raise InputError("The file is cut short. Download or copy it again.")
        if self._unpacked is None and file_stamp(self.path) != self._stamp:
            raise InputError("The file has changed since it was opened. Open it again.")
        file = self.path.open("rb") if self._unpacked is None else io.BytesIO(self._unpacked)
        file.seek(offset)
        return file

    def whole(self) -> bytes:
        check_limit(self.size, MAX_UNPACKED_BYTES, "bytes")
        return self.read(0, self.size)

    def text(self) -> str:
        check_limit(self.size, MAX_TEXT_BYTES, "bytes of text")
        from charset_normalizer import from_bytes

        # Its scores are made for prose. Any that decodes a table will do, and cp1252 decodes nearly anything.
        found = from_bytes(self.whole(), cp_isolation=_ENCODINGS, threshold=1e9, preemptive_behaviour=False)
        text = min(found, key=lambda match: match.encoding == "cp1252", default=None)
        if text is None:
            raise InputError("It is neither FITS nor text in UTF-8, UTF-16 or Windows-1252.")
        return str(text)


def _unpack(packed: BinaryIO, stated_size: int) -> bytes:
    """A stated size wraps at 4 GiB, so the bytes are counted too."""
    unpacked = io.BytesIO()
    with packed:
        while chunk := packed.read(_CHUNK_BYTES):
            if max(stated_size, unpacked.tell() + len(chunk)) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"It unpacks to over {MAX_UNPACKED_BYTES:,} bytes, or is cut short. Try unpacking it."
                )
            unpacked.write(chunk)
    return unpacked.getvalue()


class UnreadableFile(InputError):
    """`reason` is the message without the file's name, for lists that show the name already."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name, self.reason = name, reason

    def __str__(self) -> str:
        return f"Cannot read {self.name}. {self.reason}"

    @property
    def doubt(self) -> Any:
        """The `Doubt` whose answer would let it be read, if there is one."""
        return getattr(self.__cause__, "doubt", None)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a damaged file raises, here or in a library, into an error that names the file."""
    try:
        yield
    except (UnreadableFile, Cancelled):
        raise
    except InputError as error:
        raise UnreadableFile(path.name, str(error)) from error
    except Exception as error:
        reason = f"{error.strerror}." if isinstance(error, OSError) and error.strerror else ""
        detail = " ".join(str(error).split())[:200] or type(error).__name__
        raise UnreadableFile(path.name, reason or f"The file seems damaged ({detail}).") from error


def file_stamp(path: Path) -> tuple[int, int]:
    """Size and time of change. A file that is not there gives zeros; reading it says why."""
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime_ns
