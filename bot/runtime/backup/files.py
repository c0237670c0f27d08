"""The backup file, read and written one key at a time: gzipped JSON, `{"v":1,"keys":[…]}`.

It contains plain values, since DUMP payloads and data files are not portable between servers.
"""

import gzip
import os
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Literal, NamedTuple

from pydantic import ConfigDict, TypeAdapter

from bot.framework.telegram import FatalError

_STANDARD_STREAM = Path("-")
_HEADER, _FOOTER = b'{"v":1,"keys":[', b"]}"
# The delimiter that ends an entry's JSON. All values are base64, so no value contains it.
_ENTRY_TERMINATOR = b"]]]"
_READ_BYTES = 1 << 20
_MAX_ENTRY_BYTES = 256 << 20


class KeyEntry(NamedTuple):
    """One Redis key. Each row is the argument list of a command that restores a part of it."""

    name: bytes
    type: Literal["string", "list", "set", "hash", "zset", "stream"]
    expires_at: int | None  # Unix time in milliseconds
    rows: list[list[bytes]]


_ENTRY_ADAPTER = TypeAdapter(
    KeyEntry, config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
)


class KeySpool:
    """The latest entry of each key, stored in a temporary file to keep it out of memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._extents: dict[bytes, tuple[int, int]] = {}

    def __len__(self) -> int:
        return len(self._extents)

    def __iter__(self) -> Iterator[KeyEntry]:
        return map(_ENTRY_ADAPTER.validate_json, self.read_serialized_entries())

    def put_entry(self, entry: KeyEntry) -> None:
        content = zlib.compress(_ENTRY_ADAPTER.dump_json(entry), 1)
        with _wrap_spool_errors():
            self._extents[entry.name] = self._file.seek(0, os.SEEK_END), len(content)
            self._file.write(content)
            self._file.flush()

    def remove_entry(self, name: bytes) -> None:
        self._extents.pop(name, None)

    def read_serialized_entries(self) -> Iterator[bytes]:
        for offset, size in self._extents.values():
            yield zlib.decompress(os.pread(self._file.fileno(), size, offset))


@contextmanager
def open_spool() -> Iterator[KeySpool]:
    with _wrap_spool_errors():
        file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        yield KeySpool(file)
    finally:
        with _wrap_spool_errors():
            file.close()


@contextmanager
def _wrap_spool_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FatalError(
            f"Cannot write a temporary file ({error.strerror}). Set TMPDIR to a directory with "
            "free space. Nothing was changed."
        ) from None


def write_backup_file(spool: KeySpool, file: Path) -> None:
    """Write `spool` to `file` with mode 0600, replacing an existing file atomically."""
    try:
        with (
            _open_output(file) as output,
            gzip.GzipFile("", "wb", compresslevel=6, fileobj=output) as archive,
        ):
            archive.write(_HEADER)
            for index, entry in enumerate(spool.read_serialized_entries()):
                archive.write(b"," + entry if index else entry)
            archive.write(_FOOTER)
    except OSError as error:
        raise FatalError(f"Cannot write {file} ({error.strerror}). Nothing was changed.") from None


@contextmanager
def _open_output(file: Path) -> Iterator[IO[bytes]]:
    if file == _STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif file.exists() and not file.is_file():
        with file.open("wb") as stream:  # a pipe or a device must not be replaced
            yield stream
    else:
        file = file.resolve()
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as temporary_directory:
            temporary_path = Path(temporary_directory, "backup")
            temporary_path.touch(0o600)
            with temporary_path.open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            temporary_path.replace(file)


def read_backup_file(file: Path, spool: KeySpool) -> None:
    """Validate `file` and put its entries in `spool`. Raises `FatalError` if it is invalid."""
    try:
        with (
            nullcontext(sys.stdin.buffer)
            if file == _STANDARD_STREAM
            else file.open("rb") as source,
            gzip.GzipFile(fileobj=source, mode="rb") as archive,
        ):
            for serialized_entry in _split_entries(archive):
                spool.put_entry(_ENTRY_ADAPTER.validate_json(serialized_entry))
    except gzip.BadGzipFile, EOFError, zlib.error, ValueError:
        raise FatalError(
            f"{file} is damaged, is from a newer release, or was not made by `c2t-bot backup`. "
            "Nothing was changed."
        ) from None
    except OSError as error:
        raise FatalError(f"Cannot read {file} ({error.strerror}). Nothing was changed.") from None


def _split_entries(archive: BufferedIOBase) -> Iterator[bytes]:
    if archive.read(len(_HEADER)) != _HEADER:
        raise ValueError("unknown header")
    buffer = bytearray()
    while chunk := archive.read(_READ_BYTES):
        search_start = max(0, len(buffer) - len(_ENTRY_TERMINATOR))
        buffer += chunk
        while (index := buffer.find(_ENTRY_TERMINATOR, search_start)) >= 0:
            end, search_start = index + len(_ENTRY_TERMINATOR), 0
            yield bytes(buffer[:end].removeprefix(b","))
            del buffer[:end]
        if len(buffer) > _MAX_ENTRY_BYTES:
            raise ValueError("entry exceeds _MAX_ENTRY_BYTES")
    if buffer != _FOOTER:
        raise ValueError("missing footer")
