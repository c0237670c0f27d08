"""On-disk cache of a model's selected precision and its quantized weights.

Every entry can be regenerated, so it is deleted if it is corrupt or stale: built from weights that
have since changed, or with another `_FORMAT_VERSION` or other library versions.
"""

import hashlib
import json
import logging
import re
import shutil
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

log = logging.getLogger(__name__)

_FORMAT_VERSION = 5
_LIBRARIES = ("torch", "transformers", "onnxruntime")
_FINGERPRINT_FILE = "origin.json"
_PRECISION_FILE = "choice.json"
_CHECKSUMS_FILE = "checksums.json"
_LOCK_FILE = "lock"
_DIRECTORY_NAME_PATTERN = re.compile(r".*-[0-9a-f]{12}")


class QuantizedModelCache:
    """One model's cache directory. The cache key covers `files` and `variant`."""

    def __init__(self, root: Path, name: str, files: Sequence[Path], variant: object) -> None:
        self._fingerprint = _compute_fingerprint([str(file.resolve()) for file in files])
        digest = hashlib.sha256(repr((self._fingerprint, variant)).encode()).hexdigest()
        self._directory = root / f"{Path(name).name}-{digest[:12]}"
        self._verified_precisions: set[str] = set()

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Hold the directory's file lock, so that concurrent workers convert a model only once."""
        self._directory.mkdir(parents=True, exist_ok=True)
        with FileLock(self._directory / _LOCK_FILE):
            if _read_json(self._directory / _FINGERPRINT_FILE) != self._fingerprint:
                _write_json(self._directory / _FINGERPRINT_FILE, self._fingerprint)
            _remove_stale_directories(current_directory=self._directory)
            yield

    def get_or_select_precision(
        self, valid_precisions: Sequence[str], select_precision: Callable[[], str]
    ) -> str:
        """Return the cached precision if it is in `valid_precisions`, else select and cache one."""
        precision = _read_json(self._directory / _PRECISION_FILE).get("precision")
        if precision not in valid_precisions:
            precision = select_precision()
            _write_json(
                self._directory / _PRECISION_FILE,
                {"format": _FORMAT_VERSION, "precision": precision},
            )
        return str(precision)

    def get_or_create_model(self, precision: str, write_model: Callable[[Path], None]) -> Path:
        """Return the directory of the verified model for `precision`.

        If it is missing or corrupt, `write_model` is called to fill an empty directory.
        """
        directory = self._directory / precision
        if precision in self._verified_precisions:
            return directory
        if directory.exists() and not _has_valid_checksums(directory):
            log.warning("The quantized model in %s is corrupt. Regenerating it.", directory)
            self.remove(precision)
        if not directory.exists():
            # The temporary directory has a fixed name, so that repeated crashes during conversion
            # cannot fill the disk.
            temporary_directory = directory.with_suffix(".new")
            shutil.rmtree(temporary_directory, ignore_errors=True)
            temporary_directory.mkdir()
            try:
                write_model(temporary_directory)
                _write_json(
                    temporary_directory / _CHECKSUMS_FILE, _compute_checksums(temporary_directory)
                )
                temporary_directory.rename(directory)
            finally:
                shutil.rmtree(temporary_directory, ignore_errors=True)
        self._verified_precisions.add(precision)
        return directory

    def remove(self, precision: str) -> None:
        self._verified_precisions.discard(precision)
        shutil.rmtree(self._directory / precision, ignore_errors=True)


def _compute_fingerprint(files: Sequence[str]) -> dict[str, Any]:
    stats = {file: Path(file).stat() for file in files}
    return {
        "format": _FORMAT_VERSION,
        "files": {file: [stat.st_size, stat.st_mtime_ns] for file, stat in stats.items()},
        "libraries": {name: version(name) for name in _LIBRARIES},
    }


def _remove_stale_directories(current_directory: Path) -> None:
    for directory in current_directory.parent.iterdir():
        is_cache_directory = _DIRECTORY_NAME_PATTERN.fullmatch(directory.name) and any(
            (directory / name).exists() for name in (_FINGERPRINT_FILE, _PRECISION_FILE, "int8")
        )
        if is_cache_directory and directory != current_directory and not _is_up_to_date(directory):
            with suppress(Timeout, OSError), FileLock(directory / _LOCK_FILE, timeout=0):
                log.info("Removing stale model cache directory %s.", directory)
                shutil.rmtree(directory)


def _is_up_to_date(directory: Path) -> bool:
    fingerprint = _read_json(directory / _FINGERPRINT_FILE)
    try:
        return fingerprint == _compute_fingerprint(list(fingerprint["files"]))
    except (KeyError, TypeError, OSError):
        return False


def _has_valid_checksums(directory: Path) -> bool:
    expected = _read_json(directory / _CHECKSUMS_FILE)
    return bool(expected) and _compute_checksums(directory) == expected


def _compute_checksums(directory: Path) -> dict[str, int]:
    checksums = {}
    for file in sorted(directory.rglob("*")):
        if file.suffix in (".onnx", ".safetensors"):
            checksum = 0
            with file.open("rb") as stream:
                while chunk := stream.read(1 << 20):
                    checksum = zlib.crc32(chunk, checksum)
            checksums[file.relative_to(directory).as_posix()] = checksum
    return checksums


def _read_json(file: Path) -> dict[str, Any]:
    """Return the JSON object in `file`, or an empty dict if the file is missing or corrupt."""
    try:
        record = json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def _write_json(file: Path, record: dict[str, Any]) -> None:
    file.with_suffix(".new").write_text(json.dumps(record))
    file.with_suffix(".new").replace(file)
